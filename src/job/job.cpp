#include "job/job.hpp"

#include <cmath>

#include "job/group.hpp"
#include "job/ledger.hpp"
#include "parallel/agreement.hpp"
#include "run/advice.hpp"
#include "run/run.hpp"

namespace mlptrain {
namespace {

// One start of a sweep or ensemble, as every rank goes through it. The groups work on their own,
// and report to the root when a checkpoint is due, so that it alone writes, and only one file.
class JobStart {
 public:
  JobStart(const Communicator& world, const Request& request, Observer& observer)
      : world_(world), request_(request), config_(request.config), observer_(observer) {}

  Result run() {
    std::optional<Result> earlier;
    on_root(world_, [&] {
      ledger_ = std::make_unique<Ledger>(request_, world_.size(), observer_);
      earlier = ledger_->earlier_result();
      if (!earlier) {
        ledger_->begin();
        facts_ = ledger_->table_facts();
        // Groups keep their size on a resume, and so the members their bits.
        groups_ = std::min(world_.size(), count_members(config_));
      }
    });
    world_.broadcast(groups_);
    if (groups_ == 0) {
      return earlier.value_or(Result{});
    }
    world_.broadcast(facts_);
    const Site site = survey_site(world_);
    on_root(world_, [&] { warn_of_machine(site, config_, false, observer_); });
    share_tables(site);

    const size_t index = sharer_of(world_.rank(), world_.size(), groups_);
    const Site group_site{world_.split(index), site.host.split(index), site.share};
    Group group(group_site, config_, {facts_, tables_}, receive_queue(group_site.world), observer_,
                world_.is_root());
    std::optional<Ending> ending;
    while (!ending) {
      ending = take_turn(group, group_site.world);
    }
    Result result;
    on_root(world_, [&] { result = ledger_->end(*ending, tables_); });
    world_.broadcast(result.summary.status);
    return result;
  }

 private:
  [[nodiscard]] size_t leader_of(size_t group) const {
    return share(world_.size(), {group, groups_}).begin;
  }

  void share_tables(const Site& site) {
    double bytes = 0;
    for (const TableFacts& table : facts_) {
      bytes += static_cast<double>(table.plan.table_floats() * sizeof(float));
    }
    const bool shares =
        config_.engine.shared_memory && fits_in_shared_memory(world_, site.host, bytes);
    const Topology topology = make_topology(world_, shares ? site.host : Communicator());
    for (size_t table = 0; table < facts_.size(); ++table) {
      Buffer rows;
      on_root(world_, [&] { rows = ledger_->release_table(table); });
      tables_.emplace_back(topology, facts_[table].plan, std::move(rows));
    }
  }

  std::vector<Member> receive_queue(const Communicator& group) {
    std::vector<std::vector<Member>> queues;
    on_root(world_, [&] { queues = ledger_->hand_out(groups_); });
    std::vector<Member> queue;
    if (world_.is_root()) {
      for (size_t other = 1; other < groups_; ++other) {
        world_.send(to_packet(queues[other]), leader_of(other));
      }
      queue = std::move(queues.front());
    } else if (group.is_root()) {
      queue = from_packet<std::vector<Member>>(world_.receive(0));
    }
    group.broadcast(queue);
    return queue;
  }

  // Works until the next checkpoint.
  std::optional<Ending> take_turn(Group& group, const Communicator& ranks) {
    const double limit = request_.time_limit();
    const double interval = config_.checkpoint.every_seconds;
    double seconds = std::min(limit - since_start_.seconds(), interval > 0 ? interval : HUGE_VAL);
    world_.broadcast(seconds);
    const Stopwatch turn;
    observer_.expect_silence(0);
    const bool signalled =
        !group.work(seconds, config_.checkpoint.every_steps) || observer_.wants_stop();
    observer_.expect_silence(std::max(0.0, seconds - turn.seconds()));

    std::vector<std::vector<Member>> news{group.take_news()};
    if (world_.is_root()) {
      for (size_t other = 1; other < groups_; ++other) {
        news.push_back(from_packet<std::vector<Member>>(world_.receive(leader_of(other))));
      }
    } else if (ranks.is_root()) {
      world_.send(to_packet(news.front()), 0);
    }
    const bool interrupted = world_.max(signalled ? 1 : 0) == 1;

    std::optional<Ending> ending;
    on_root(world_, [&] {
      for (std::vector<Member>& some : news) {
        ledger_->take_in(std::move(some));
      }
      ledger_->save();
      if (ledger_->count_unfinished() == 0) {
        ending = Ending::finished;
      } else if (interrupted || since_start_.seconds() >= limit) {
        ending = interrupted ? Ending::interrupted : Ending::out_of_time;
      }
    });
    together(world_, [&] {
      if (!group.trouble().empty()) {
        throw RunError(group.trouble() + " The same command resumes the job.");
      }
    });
    world_.broadcast(ending);
    return ending;
  }

  const Communicator& world_;
  const Request& request_;
  const Config& config_;
  Observer& observer_;
  Stopwatch since_start_;
  std::unique_ptr<Ledger> ledger_;
  size_t groups_ = 0;  // It stays 0 if there is nothing to do.
  std::vector<TableFacts> facts_;
  std::deque<SharedTable> tables_;
};

}  // namespace

Result train(const Communicator& world, const Request& request, Observer& observer) {
  try {
    return request.config.is_job() ? JobStart(world, request, observer).run()
                                   : train_one(world, request, observer);
  } catch (const AgreedError<SettingError>& error) {
    throw AgreedError<InputError>(request.config.locate(error));
  }
}

}  // namespace mlptrain
