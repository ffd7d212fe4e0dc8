#include "train/loop.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/machine.hpp"
#include "base/stopwatch.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

// Steps run in stretches of about this long, with one small collective after each. Their length
// follows the clock, and has no bearing on any number that the run computes.
constexpr double stretch_seconds = 0.1;
constexpr double fastest_growth = 16;

// Looking for NaN reads the whole network. It happens this often, and before every checkpoint.
constexpr double check_seconds = 0.5;
// So often, and before every checkpoint, nodes also compare their parameters.
constexpr double audit_seconds = 10;

// Adam's steps are bounded, so a far too high rate wrecks a network without ever reaching NaN.
constexpr double explosion_factor = 1e4;

size_t next_multiple(size_t step, size_t interval) {
  return interval == 0 ? SIZE_MAX : (step / interval + 1) * interval;
}

class Loop {
 public:
  Loop(Trainer& trainer, Feed& feed, const LoopOptions& timetable, Counters counters,
       std::vector<float> best_parameters, Supervisor& supervisor)
      : trainer_(trainer),
        feed_(feed),
        options_(timetable),
        counters_(counters),
        best_parameters_(std::move(best_parameters)),
        supervisor_(supervisor) {
    trainer.optimizer().set_cuts(counters.rate_cuts);
  }

  Outcome run() {
    std::optional<Ending> ending =
        is_out_of_patience() ? std::optional(Ending::out_of_patience) : std::nullopt;
    while (!ending && counters_.step < options_.steps) {
      const Verdict verdict = take_stretch();
      if (const std::optional<Ending> failure = divergence(verdict)) {
        return failed(*failure);
      }
      const bool last = counters_.step == options_.steps;
      const bool reports = counters_.step % options_.report_every == 0;
      const Progress now = progress();
      if (reports) {
        judge(now);
      }
      ending = early_end(verdict);
      const bool saves = last || ending || checkpoint_is_due(verdict);
      if (const std::optional<Ending> failure =
              saves || verdict[audit_by_clock] > 0 ? audit() : std::nullopt) {
        return failed(*failure);
      }
      if (last || reports) {
        report(now);
      }
      if (saves) {
        save();
      }
      if (trainer_.world().is_root()) {
        supervisor_.show(now);
      }
    }
    return conclude(ending.value_or(Ending::finished));
  }

 private:
  // Summed over ranks. Only the root's clock counts, so the others give zeros for it.
  enum Entry {
    loss_sum,
    poisoned,
    interrupted,
    out_of_time,
    save_by_clock,
    audit_by_clock,
    next_length,
    entries
  };
  using Verdict = std::array<double, entries>;

  Verdict take_stretch() {
    const size_t first = counters_.step;
    const Stopwatch watch;
    const size_t end = std::min({options_.steps, first + stretch_, feed_.prepare(first),
                                 options_.pause_at > first ? options_.pause_at : SIZE_MAX,
                                 next_multiple(first, options_.report_every),
                                 next_multiple(first, options_.checkpoint_every_steps)});
    Verdict verdict{trainer_.advance({first, end})};
    verdict[interrupted] = supervisor_.wants_stop() ? 1 : 0;
    if (since_check_.seconds() >= check_seconds) {
      verdict[poisoned] = trainer_.is_finite() ? 0 : 1;
      since_check_ = {};
    }
    if (trainer_.world().is_root()) {
      const auto has_passed = [](const Stopwatch& since, double limit) {
        return since.seconds() >= limit ? 1 : 0;
      };
      const double fitting = stretch_seconds * static_cast<double>(end - first) / watch.seconds();
      const double save_seconds = options_.checkpoint_every_seconds;
      verdict[out_of_time] =
          end == options_.pause_at ? 1 : has_passed(since_start_, options_.seconds_left);
      verdict[save_by_clock] = save_seconds > 0 ? has_passed(since_save_, save_seconds) : 0;
      verdict[audit_by_clock] = has_passed(since_audit_, audit_seconds);
      verdict[next_length] =
          std::clamp(fitting, 1.0, fastest_growth * static_cast<double>(stretch_));
    }
    trainer_.world().sum(verdict);

    stretch_ = static_cast<size_t>(verdict[next_length]);
    counters_.step = end;
    time_.steps += watch.seconds();
    counters_.seconds = earlier_seconds_ + time_.steps;
    counters_.loss_sum += verdict[loss_sum];
    if (first == 0) {
      counters_.first_loss = counters_.loss_sum / rows_in({0, end});
    }
    validation_.reset();
    return verdict;
  }

  [[nodiscard]] std::optional<Ending> divergence(const Verdict& verdict) const {
    if (verdict[poisoned] > 0 || !std::isfinite(counters_.loss_sum)) {
      return Ending::not_finite;
    }
    // Against the rows of the whole report, so that the answer does not depend on the stretches.
    const size_t since = counters_.reported_step;
    const size_t until = std::min(options_.steps, next_multiple(since, options_.report_every));
    const double limit = explosion_factor * std::max(1.0, counters_.first_loss);
    if (counters_.loss_sum > limit * rows_in({since, until})) {
      return Ending::loss_exploded;
    }
    return std::nullopt;
  }

  Outcome failed(Ending ending) {
    return {ending,
            counters_,
            progress(),
            std::nullopt,
            ending == Ending::not_finite ? find_culprit() : "",
            time_};
  }

  // NaN reaches every rank in one step, so the first loss that shows it tells where it came from.
  std::string find_culprit() {
    const Communicator& world = trainer_.world();
    const size_t mine =
        std::min(trainer_.first_bad_step(), counters_.step + (trainer_.is_finite() ? 1 : 0));
    const size_t rank = world.min(mine == world.min(mine) ? world.rank() : world.size());
    std::string host = host_name();
    world.broadcast(host, rank);
    return world.size() > 1 ? fmt::format(", first on rank {}, host {}", rank, host) : "";
  }

  std::optional<Ending> audit() {
    since_audit_ = {};
    if (trainer_.world().min(trainer_.is_finite() ? 1 : 0) == 0) {
      return Ending::not_finite;
    }
    return trainer_.replicas_agree() ? std::nullopt : std::optional(Ending::replicas_differ);
  }

  // Keeps count for early stopping and plateaus, by the training loss if there is no other.
  void judge(const Progress& now) {
    const OptimizerOptions& optimizer = trainer_.recipe().optimizer;
    const bool cuts = optimizer.schedule == Schedule::plateau;
    if (options_.patience == 0 && !cuts) {
      return;
    }
    const std::optional<MetricSums>& tally = validation();
    if (const double loss = tally ? tally->loss() : now.train_loss; loss < counters_.best_loss) {
      counters_.best_loss = loss;
      counters_.best_step = counters_.step;
      counters_.stale_reports = 0;
      if (options_.patience > 0) {
        on_root(trainer_.world(), [&] { best_parameters_ = trainer_.parameters(); });
      }
      return;
    }
    ++counters_.stale_reports;
    if (cuts && counters_.stale_reports % optimizer.cut_patience == 0) {
      trainer_.optimizer().set_cuts(++counters_.rate_cuts);
    }
  }

  [[nodiscard]] bool is_out_of_patience() const {
    return options_.patience > 0 && counters_.stale_reports >= options_.patience;
  }

  // Weights between two reports may beat the best, but never count as that: a run must not depend
  // on where it was stopped.
  Outcome conclude(Ending ending) {
    size_t result_step = counters_.step;
    if (options_.patience > 0 && counters_.best_step > 0 &&
        !(validation()->loss() < counters_.best_loss)) {
      trainer_.restore({.parameters = std::move(best_parameters_)});
      validation_.reset();
      result_step = counters_.best_step;
    }
    return {ending, counters_, progress(), validation(), "", time_, result_step};
  }

  [[nodiscard]] std::optional<Ending> early_end(const Verdict& verdict) const {
    if (is_out_of_patience()) {
      return Ending::out_of_patience;
    }
    if (counters_.step == options_.steps || verdict[interrupted] + verdict[out_of_time] == 0) {
      return std::nullopt;
    }
    return verdict[interrupted] > 0 ? Ending::interrupted : Ending::out_of_time;
  }

  [[nodiscard]] bool checkpoint_is_due(const Verdict& verdict) const {
    const size_t interval = options_.checkpoint_every_steps;
    return verdict[save_by_clock] > 0 || (interval > 0 && counters_.step % interval == 0);
  }

  void report(const Progress& now) {
    const std::optional<MetricSums>& tally = validation();
    on_root(trainer_.world(), [&] { supervisor_.report(now, tally); });
    counters_.reported_loss = now.train_loss;
    counters_.reported_step = counters_.step;
    counters_.loss_sum = 0;
  }

  void save() {
    const Stopwatch watch;
    on_root(trainer_.world(), [&] {
      TrainingState state = trainer_.snapshot(counters_);
      state.best_parameters = best_parameters_;
      supervisor_.save(std::move(state));
    });
    time_.checkpoints += watch.seconds();
    since_save_ = {};
  }

  const std::optional<MetricSums>& validation() {
    if (!validation_ && options_.validates) {
      const Stopwatch watch;
      validation_ = trainer_.validate(feed_.validation());
      time_.validation += watch.seconds();
    }
    return validation_;
  }

  [[nodiscard]] double rows_in(Range steps) const {
    const Order& order = trainer_.recipe().order;
    return static_cast<double>(order.rows_before(steps.end) - order.rows_before(steps.begin));
  }

  [[nodiscard]] Progress progress() const {
    const size_t step = counters_.step;
    const double rows = rows_in({counters_.reported_step, step});
    const auto steps_per_epoch = static_cast<double>(trainer_.recipe().order.steps_per_epoch());
    return {.step = step,
            .epoch = static_cast<double>(step) / steps_per_epoch,
            .seconds = counters_.seconds,
            .learning_rate = trainer_.optimizer().rate(step - 1),
            .train_loss = rows > 0 ? counters_.loss_sum / rows : counters_.reported_loss,
            .waiting = trainer_.waiting_seconds() / std::max(1e-9, time_.steps)};
  }

  Trainer& trainer_;
  Feed& feed_;
  const LoopOptions& options_;
  Counters counters_;
  std::vector<float> best_parameters_;
  Supervisor& supervisor_;
  TimeSpent time_;
  double earlier_seconds_ = counters_.seconds;
  size_t stretch_ = 1;
  Stopwatch since_start_;
  Stopwatch since_save_;
  Stopwatch since_check_;
  Stopwatch since_audit_;
  std::optional<MetricSums> validation_;  // of the present weights, once asked for
};

}  // namespace

Outcome run_loop(Trainer& trainer, Feed& feed, const LoopOptions& timetable, Counters counters,
                 std::vector<float> best_parameters, Supervisor& supervisor) {
  return Loop(trainer, feed, timetable, counters, std::move(best_parameters), supervisor).run();
}

}  // namespace mlptrain
