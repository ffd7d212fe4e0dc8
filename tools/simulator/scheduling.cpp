#include <fmt/format.h>
#include <sys/resource.h>

#include "cluster.hpp"
#include "experiments.hpp"
#include "study/scheduler.hpp"

namespace mlptrain::simulator {
namespace {

constexpr double polling_seconds = 0.002;

// Its trials take as long as their steps would, and end with weights, a score and rows of metrics.
class WaitingGroup final : public TrialRunner {
 public:
  WaitingGroup(double seconds_per_step, size_t parameters, double& busy_seconds)
      : seconds_per_step_(seconds_per_step), parameters_(parameters), busy_seconds_(busy_seconds) {}

  // No scheduler knows a trial's time beforehand, so it is off by up to a third.
  void open(Trial trial) override {
    const double luck = Random(trial.index, Stream::search).uniform(0, 2.0 / 3, 4.0 / 3);
    seconds_ = left_ = luck * seconds_per_step_ * static_cast<double>(trial.steps());
    trial_ = std::move(trial);
  }
  [[nodiscard]] bool has_trial() const override { return left_ > 0; }
  void start_round(double seconds) override { round_end_ = now() + seconds; }

  bool train(const std::function<void()>& poll) override {
    while (left_ > 0 && now() < round_end_) {
      const double stretch =
          std::min({left_, round_end_ - now() + 1e-6, poll ? polling_seconds : HUGE_VAL});
      spend(stretch);
      left_ -= stretch;
      busy_seconds_ += stretch;
      if (poll) {
        poll();
      }
    }
    if (left_ == 0) {
      finish();
    }
    return now() < round_end_;
  }

  [[nodiscard]] std::pair<double, double> paused_floats_and_seconds() const override {
    return {4 * static_cast<double>(parameters_), seconds_ - left_};
  }
  void report_paused(bool) override {
    TrainingState& state = report_.trials[trial_.index].training;
    state.parameters.resize(parameters_);
    state.optimizer["moments"].resize(2 * parameters_);
  }
  GroupReport take_report() override { return std::exchange(report_, {}); }
  [[nodiscard]] std::exception_ptr error() const override { return nullptr; }

 private:
  void finish() {
    const double error = Random(trial_.index, Stream::search).uniform(1, 0.1, 1);
    TrialState& state = report_.trials[trial_.index] = {Ending::finished};
    state.result_step = state.training.counters.step = trial_.steps();
    state.training.parameters.resize(parameters_);
    state.validation = make_score(Loss::mse, 1, {error, error, error, 0});
    state.is_trimmed = !trial_.keeps_state;
    report_.metrics.assign(30, {trial_.index, {}, state.validation});
  }

  double seconds_per_step_;
  size_t parameters_;
  double& busy_seconds_;
  Trial trial_;
  double seconds_ = 0;
  double left_ = 0;
  double round_end_ = 0;
  GroupReport report_;
};

// Rank 0's part.
struct Root {
  Root(Study& study, Observer& observer)
      : results(study, {}), leaderboard(results), queue(leaderboard, results, nullptr, observer) {
    queue.fill();
  }

  Results results;
  Leaderboard leaderboard;
  TrialQueue queue;
};

}  // namespace

SchedulingResult time_scheduler(size_t ranks, size_t trials) {
  const Config config = default_config({"data.rows=20", "engine.shared_memory=false",
                                        "sweep.train.steps.log_uniform=[10000,1000000]",
                                        fmt::format("sweep.samples={}", trials)});
  const size_t parameters = Plan{{.inputs = 8, .outputs = 1}}.spec(config).parameter_count();
  SchedulingResult result;
  double busy_seconds = 0;
  const Setup setup{.ranks = ranks, .allreduce = "redbcast", .counts_computation = true};
  simulate(setup, [&](const Communicator& world) {
    std::mutex hdf5;
    Study study(config, {world, {}, {}}, hdf5);
    SilentObserver observer;
    const auto root = world.is_root() ? std::make_unique<Root>(study, observer) : nullptr;
    world.barrier();

    const double start = now();
    const Grouping grouping = form_groups(study, ranks);
    WaitingGroup group(3e-4, parameters, busy_seconds);
    Scheduler scheduler(study, grouping, group, root ? &root->queue : nullptr, observer);
    for (bool has_ended = false; !has_ended; world.broadcast(has_ended)) {
      scheduler.train_until_checkpoint(HUGE_VAL);
      scheduler.gather(false);
      if (root) {
        result.finished = root->results.count(Status::finished);
        has_ended = root->results.count(Status::stopped) == 0;
        encode_checkpoint(root->results.checkpoint());
      }
    }
    if (root) {
      result.seconds = now() - start;
      encode_summary(root->leaderboard.summarise(Ending::finished));
    }
  });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  result.peak_bytes = 1024 * static_cast<double>(usage.ru_maxrss);
  result.busy_share = busy_seconds / (result.seconds * static_cast<double>(ranks));
  return result;
}

}  // namespace mlptrain::simulator
