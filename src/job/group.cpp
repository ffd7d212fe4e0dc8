#include "job/group.hpp"

#include <fmt/format.h>
#include "config/members.hpp"
#include "parallel/agreement.hpp"
#include "run/first_model.hpp"
#include "run/summary.hpp"

namespace mlptrain {
namespace {

// Keeps in the member what a lone run would write to disk.
class Scribe final : public Supervisor {
 public:
  Scribe(Member& member, const Scaling& targets, Observer& observer,
         std::optional<size_t> steps_before)
      : member_(member), targets_(targets), observer_(observer), steps_before_(steps_before) {}

  bool wants_stop() override { return observer_.wants_stop(); }
  void show(const Progress& progress) override {
    if (steps_before_) {
      Progress overall = progress;
      overall.step += *steps_before_;
      observer_.show(overall);
    }
  }
  void report(const Progress& progress, const std::optional<MetricSums>& validation) override {
    member_.reports.push_back({progress, validation ? validation->score(targets_) : Score{}});
  }
  void save(TrainingState state) override { member_.state.training = std::move(state); }

 private:
  Member& member_;
  const Scaling& targets_;
  Observer& observer_;
  std::optional<size_t> steps_before_;
};

void fail(MemberState& state, std::string reason) {
  state.stage = MemberState::failed;
  state.reason = std::move(reason);
  state.training = {state.training.counters};
  state.metrics.clear();
}

}  // namespace

Group::Group(const Site& site, const Config& config, Tables tables, std::vector<Member> queue,
             Observer& observer, bool shows)
    : site_(site), config_(config), tables_(tables), observer_(observer), shows_(shows) {
  Range steps;
  for (Member& member : queue) {
    steps.begin += member.state.training.counters.step;
    steps.end += member.plan.steps(member_config(config, member.index));
    queue_.push_back(std::move(member));
  }
  if (shows) {
    steps_of_ended_ =
        queue_.empty() ? 0 : steps.begin - queue_.front().state.training.counters.step;
    observer.track(steps);
  }
}

bool Group::work(double seconds, size_t steps) {
  const Stopwatch watch;
  size_t taken = 0;
  while (!queue_.empty() && (steps == 0 || taken < steps)) {
    Member& member = queue_.front();
    const size_t before = member.state.training.counters.step;
    Ending ending = Ending::finished;
    try {
      ending = train(member, seconds - watch.seconds(), steps > 0 ? steps - taken : 0);
    } catch (const Error& error) {
      if (dynamic_cast<const Agreed*>(&error) == nullptr) {
        throw;
      }
      if (before > 0) {  // It has run before, so the cause may pass.
        trouble_ = fmt::format("member {}: {}", member.index, error.what());
        return false;
      }
      fail(member.state, error.what());  // Too large for memory, which the others need not be.
    }
    taken += member.state.training.counters.step - before;
    news_.push_back(member);
    member.reports.clear();
    if (member.state.stage == MemberState::unfinished) {
      return ending != Ending::interrupted;
    }
    steps_of_ended_ += member.plan.steps(member_config(config_, member.index));
    queue_.pop_front();
  }
  return true;
}

std::vector<Member> Group::take_news() {
  return std::exchange(news_, {});
}

Ending Group::train(Member& member, double seconds, size_t steps) {
  const Config config = member_config(config_, member.index);
  const Recipe recipe = member.plan.recipe(
      config, NetworkSpec(member.widths, config.model.activation, config.model.dropout));
  const Deployment deployment = deploy(site_, config.engine, recipe.demand());
  MemberState& state = member.state;
  state.ranks = site_.world.size();
  state.threads = deployment.threads;
  state.backend = deployment.backend->name();

  const SharedTable& table = tables_.rows[member.table];
  Feed feed(table.training(config.data.shards), table.validation(deployment.topology.id()));
  Trainer trainer(deployment, recipe, feed.training());
  on_root(site_.world, [&] {
    if (state.training.parameters.empty()) {
      state.training.parameters = first_network(config, recipe.spec).parameters;
    }
  });
  trainer.restore(state.training);

  const LoopOptions timetable{.steps = member.plan.steps(config),
                              .report_every = member.plan.pins.report_every,
                              .seconds_left = seconds,
                              .pause_at = steps > 0 ? state.training.counters.step + steps : 0,
                              .validates = member.plan.validation_rows > 0,
                              .patience = config.validation.patience};
  const Scaling& targets = tables_.facts[member.table].target_scaling;
  Scribe scribe(member, targets, observer_, shows_ ? std::optional(steps_of_ended_) : std::nullopt);
  const Outcome outcome = run_loop(trainer, feed, timetable, state.training.counters,
                                   state.training.best_parameters, scribe);

  state.training.counters = outcome.counters;
  state.metrics.clear();
  for (const Metric& metric :
       (outcome.validation ? outcome.validation->score(targets) : Score{}).metrics) {
    state.metrics.push_back(metric.value);
  }
  if (outcome.failed()) {
    fail(state, reason_for(outcome.ending) + outcome.culprit);
  } else if (status_of(outcome.ending) == Status::finished) {
    state.reason = reason_for(outcome.ending);
    state.stage = MemberState::finished;
    state.training = {outcome.counters,
                      site_.world.is_root() ? trainer.parameters() : std::vector<float>()};
  }
  return outcome.ending;
}

}  // namespace mlptrain
