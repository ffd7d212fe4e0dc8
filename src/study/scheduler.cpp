#include "study/scheduler.hpp"

#include <queue>

#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

// The longest trial first, each to the group that has the least arithmetic so far.
std::vector<std::vector<Trial>> deal(const Study& study, std::vector<Trial> trials) {
  using Load = std::pair<double, size_t>;
  std::vector<Load> waiting;
  for (const Trial& trial : trials) {
    const size_t steps = trial.steps - std::min(trial.steps, trial.state.training.counters.step);
    const double flops = trial.plan.recipe(study.config_of(trial)).step_flops();
    waiting.emplace_back(-static_cast<double>(steps) * flops, waiting.size());
  }
  std::ranges::sort(waiting);

  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (size_t group = 0; group < study.groups(); ++group) {
    loads.emplace(0, group);
  }
  std::vector<std::vector<Trial>> queues(study.groups());
  for (const auto& [minus_work, trial] : waiting) {
    const Load least = loads.top();
    loads.pop();
    loads.emplace(least.first - minus_work, least.second);
    queues[least.second].push_back(std::move(trials[trial]));
  }
  return queues;
}

}  // namespace

Scheduler::Scheduler(Study& study, std::vector<Trial> trials, Observer& observer, Store* store)
    : world_(study.site().world),
      config_(study.config()),
      observer_(observer),
      groups_(study.groups()) {
  Site site = study.site();
  if (groups_ > 1) {
    site.world = world_.split(study.own_group());
    site.host = site.host.split(study.own_group());
    leaders_ = world_.split(site.world.is_root() ? 0 : 1);
  }
  leads_ = site.world.is_root();

  std::vector<std::vector<Trial>> queues(1);
  on_root(world_, [&] { queues = deal(study, std::move(trials)); });
  for (size_t group = 1; group < queues.size(); ++group) {
    leaders_.send(to_packet(std::exchange(queues[group], {})), group);
  }
  std::vector<Trial> queue = leads_ && !world_.is_root()
                                 ? from_packet<std::vector<Trial>>(leaders_.receive(0))
                                 : std::move(queues[0]);

  // The group's other ranks need only the counters of a trial's state.
  std::vector<TrainingState> states;
  for (Trial& trial : queue) {
    states.push_back(std::exchange(trial.state.training, {trial.state.training.counters}));
  }
  site.world.broadcast(queue);
  for (size_t i = 0; i < states.size(); ++i) {
    queue[i].state.training = std::move(states[i]);
  }
  group_ = std::make_unique<Group>(site, study, std::move(queue), observer, store);
  rethrow_errors();
}

Ending Scheduler::train_until_checkpoint(double seconds_left) {
  const Stopwatch watch;
  const double interval = config_.checkpoint.every_seconds;
  double seconds = std::min(seconds_left, interval > 0 ? interval : HUGE_VAL);
  world_.broadcast(seconds);
  group_->train(seconds);
  const bool must_stop = observer_.should_stop();
  // The other groups may train until the checkpoint is due.
  observer_.expect_silence(groups_ > 1 ? std::max(0.0, seconds - watch.seconds()) : 0);

  const bool is_interrupted = world_.max(must_stop ? 1 : 0) == 1;
  Ending ending = is_interrupted                    ? Ending::interrupted
                  : watch.seconds() >= seconds_left ? Ending::out_of_time
                                                    : Ending::paused;
  world_.broadcast(ending);
  observer_.expect_silence(0);
  return ending;
}

std::vector<GroupReport> Scheduler::gather(bool is_last) {
  std::vector<GroupReport> reports;
  reports.push_back(group_->report(is_last));
  for (size_t group = 1; world_.is_root() && group < groups_; ++group) {
    reports.push_back(from_packet<GroupReport>(leaders_.receive(group)));
  }
  if (leads_ && !world_.is_root()) {
    leaders_.send(to_packet(reports[0]), 0);
  }
  return reports;
}

void Scheduler::rethrow_errors() const {
  together(world_, [&] {
    if (leads_ && group_->error()) {
      std::rethrow_exception(group_->error());
    }
  });
}

}  // namespace mlptrain
