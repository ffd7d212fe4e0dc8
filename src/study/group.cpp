#include "study/group.hpp"

#include <fmt/format.h>

#include "parallel/agreement.hpp"
#include "study/callbacks.hpp"

namespace mlptrain {

Group::Group(Site site, Study& study, std::vector<Trial> queue, Observer& observer, Store* store)
    : site_(std::move(site)), study_(study), observer_(observer), store_(store) {
  for (Trial& trial : queue) {
    steps_.begin += trial.state.training.counters.step;
    steps_.end += std::max(trial.steps, trial.state.training.counters.step);
    queue_.push_back(std::move(trial));
  }
  offset_ = steps_.begin;
  open_next();
}

void Group::open_next() {
  while (!session_ && !error_ && !queue_.empty()) {
    Trial& trial = queue_.front();
    offset_ -= trial.state.training.counters.step;
    observer_.expect_silence(HUGE_VAL);  // Reading its shards may take any time.
    const std::exception_ptr error = catch_agreed(site_.world, [&] {
      session_ =
          std::make_unique<Session>(site_, study_.config_of(trial), study_.fold(trial.fold), trial,
                                    time_, [this] { return observer_.should_stop(); });
    });
    if (error) {
      refuse(error);
    }
  }
}

// A trial that cannot start, as for lack of memory, costs only itself. But a fault in a data file
// would meet the others too, and a trial that has run before may run again.
void Group::refuse(const std::exception_ptr& error) {
  const Trial& trial = queue_.front();
  try {
    std::rethrow_exception(error);
  } catch (const Error& cause) {
    if (dynamic_cast<const InputError*>(&cause) != nullptr &&
        dynamic_cast<const SettingError*>(&cause) == nullptr) {
      error_ = error;
    } else if (trial.state.training.counters.step > 0) {
      const RunError named(fmt::format("member {}: {} The same command resumes the run.",
                                       trial.index, cause.what()));
      error_ = study_.config().has_members() ? std::make_exception_ptr(named) : error;
    } else {
      report_.trials[trial.index] = {Ending::refused, cause.what()};
      first_refusal_ = first_refusal_ ? first_refusal_ : error;
      offset_ += trial.steps;
      queue_.pop_front();
    }
  }
}

void Group::train(double seconds) {
  const size_t every = study_.config().checkpoint.every_steps;
  const size_t step = offset_ + (session_ ? session_->loop().counters().step : 0);
  const size_t due = every > 0 ? round_up(step + 1, every) : SIZE_MAX;
  const Stopwatch watch;
  const auto must_pause = [&] {  // After a failed write, the next save reports it.
    return observer_.should_stop() || watch.seconds() >= seconds ||
           (store_ != nullptr && store_->has_failed());
  };
  for (bool goes_on = true; goes_on && !error_;) {
    open_next();
    goes_on = false;
    if (session_) {
      observer_.expect_silence(0);
      Pause pause(due, offset_, must_pause);
      error_ = catch_agreed(site_.world, [&] { goes_on = train_current(pause); });
    }
  }
}

// Returns whether to go on with the next trial.
bool Group::train_current(Callback& pause) {
  const Trial& trial = queue_.front();
  const Scaling& targets = study_.fold(trial.fold).target_scaling();
  LogMetrics log(trial.index, targets, [&](const MetricsRow& row) {
    store_ != nullptr ? store_->log(row) : report_.metrics.push_back(row);
  });
  ShowProgress show(observer_, targets, offset_);
  Callbacks callbacks{&pause, &log};
  if (study_.site().world.is_root()) {
    callbacks.push_back(&show);
  }

  const Ending ending = session_->run(callbacks);
  const bool is_paused = session_->loop().was_asked_to_pause();
  waiting_ = session_->loop().progress().waiting;
  if (ending != Ending::paused) {
    report_.trials[trial.index] = session_->state(true);
    session_.reset();
    offset_ += trial.steps;
    queue_.pop_front();
  }
  return !is_paused;
}

GroupReport Group::report(bool is_last) {
  if (session_ && !error_) {
    error_ = catch_agreed(site_.world,
                          [&] { report_.trials[queue_.front().index] = session_->state(is_last); });
  }
  return std::exchange(report_, {});
}

}  // namespace mlptrain
