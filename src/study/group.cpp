#include "study/group.hpp"

#include <fmt/format.h>

#include "parallel/agreement.hpp"
#include "study/callbacks.hpp"

namespace mlptrain {
namespace {

// Between two stretches of its own steps, rank 0 answers the groups that wait for a trial.
constexpr double serving_stretch_seconds = 0.002;

}  // namespace

Group::Group(Site site, Study& study, Observer& observer, TrialQueue* queue, TimeSpent& time)
    : site_(std::move(site)), study_(study), observer_(observer), queue_(queue), time_(time) {}

bool Group::should_stop() {
  if (poll_) {
    poll_();
  }
  return observer_.should_stop();
}

void Group::open(Trial trial) {
  trial_ = std::move(trial);
  steps_ = steps_.value_or(trial_.step());
  const bool serves = queue_ != nullptr && site_.world.size() < study_.site().world.size();
  observer_.expect_work(Work::loading);
  const std::exception_ptr error = catch_agreed(site_.world, [&] {
    session_ = std::make_unique<Session>(
        site_, study_.config_of(trial_), study_.fold(trial_.fold), trial_, time_,
        [this] { return should_stop(); },
        serves ? serving_stretch_seconds : LoopOptions().stretch_seconds);
  });
  if (error) {
    refuse(error);
  }
}

// A trial that cannot start, as for lack of memory, costs only itself. But a fault in a data file
// would meet the others too, and a trial that has run before may run again.
void Group::refuse(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Error& cause) {
    if (dynamic_cast<const InputError*>(&cause) != nullptr &&
        dynamic_cast<const SettingError*>(&cause) == nullptr) {
      error_ = error;
    } else if (trial_.step() > 0) {
      const RunError named(fmt::format("member {}: {} The same command resumes the run.",
                                       trial_.index, cause.what()));
      error_ = study_.config().has_members() ? std::make_exception_ptr(named) : error;
    } else {
      report_.trials[trial_.index] = {Ending::refused, cause.what()};
      first_refusal_ = first_refusal_ ? first_refusal_ : error;
    }
  }
}

void Group::start_round(double seconds) {
  const size_t every = study_.config().checkpoint.every_steps;
  due_step_ = every > 0 ? round_up(steps_.value_or(0) + 1, every) : SIZE_MAX;
  round_seconds_ = seconds;
  since_round_ = {};
}

bool Group::train(const std::function<void()>& poll) {
  poll_ = poll;
  const size_t first = session_->loop().counters().step;
  const size_t steps_to_go = due_step_ - std::min(due_step_, steps_.value_or(0));
  const auto is_over = [&] {
    return should_stop() || since_round_.seconds() >= round_seconds_ ||
           (queue_ != nullptr && queue_->has_failed());
  };
  Pause pause(first + std::min(steps_to_go, SIZE_MAX - first), is_over);
  Relay relay(
      [&](const Progress& progress, const Score& score) {
        const MetricsRow row{trial_.index, progress, {score.rows, score.metrics}};
        queue_ != nullptr ? queue_->on_report(row) : report_.metrics.push_back(row);
      },
      [&](const Progress& progress) {
        if (queue_ != nullptr) {
          queue_->on_progress(trial_.index, progress);
        }
      });

  bool goes_on = false;
  observer_.expect_silence(0);
  error_ = catch_agreed(site_.world, [&] {
    const Ending ending = session_->run({&pause, &relay});
    const Loop& loop = session_->loop();
    steps_ = steps_.value_or(0) + loop.counters().step - first;
    waiting_ = loop.progress().waiting;
    const bool is_paused = loop.was_asked_to_pause();
    if (ending != Ending::paused) {
      report_.trials[trial_.index] = session_->state(true);
      session_.reset();
    }
    // A short trial ends before its loop has looked at the clock.
    goes_on = !is_paused && site_.world.max(is_over() ? 1 : 0) == 0;
  });
  poll_ = nullptr;
  return goes_on;
}

std::pair<double, double> Group::paused_floats_and_seconds() const {
  const Recipe& recipe = session_->deployment().recipe;
  const size_t floats =
      recipe.optimizer.type->state_floats(recipe.spec) + 2 * recipe.spec.parameter_count();
  return {static_cast<double>(floats), session_->loop().counters().seconds};
}

void Group::report_paused(bool is_last) {
  if (!error_) {
    error_ =
        catch_agreed(site_.world, [&] { report_.trials[trial_.index] = session_->state(is_last); });
  }
}

}  // namespace mlptrain
