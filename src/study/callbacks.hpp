#pragma once

#include "study/observer.hpp"

/// What a group adds to each trial's loop. A group counts steps through all of its trials, and
/// `offset` turns a trial's step into that count.
namespace mlptrain {

/// Pauses when a checkpoint is due: after some seconds, or at one of the group's steps.
class PauseForCheckpoint final : public Callback {
 public:
  PauseForCheckpoint(double seconds, size_t step, const size_t& offset)
      : seconds_(seconds), step_(step), offset_(offset) {}

  [[nodiscard]] size_t next_check(size_t step) const override {
    return step_ - std::min(step_, offset_) > step ? step_ - offset_ : step + 1;
  }
  bool should_pause(size_t step) override {
    return offset_ + step >= step_ || watch_.seconds() >= seconds_;
  }

 private:
  double seconds_;
  size_t step_;
  const size_t& offset_;
  Stopwatch watch_;
};

/// Pauses when any rank's condition holds.
class PauseIf final : public Callback {
 public:
  explicit PauseIf(std::function<bool()> condition) : condition_(std::move(condition)) {}
  bool should_pause(size_t) override { return condition_(); }

 private:
  std::function<bool()> condition_;
};

/// Turns each report into a row of `metrics.csv`.
class LogMetrics final : public Callback {
 public:
  LogMetrics(size_t trial, const Scaling& targets, std::function<void(const MetricsRow&)> log)
      : trial_(trial), targets_(targets), log_(std::move(log)) {}

  void on_report(const Progress& progress, const std::optional<MetricSums>& sums) override {
    log_({trial_, progress, sums ? sums->score(targets_) : Score{}});
  }

 private:
  size_t trial_;
  const Scaling& targets_;
  std::function<void(const MetricsRow&)> log_;
};

/// Shows the observer how far the group has come.
class ShowProgress final : public Callback {
 public:
  ShowProgress(Observer& observer, const Scaling& targets, size_t offset)
      : observer_(observer), targets_(targets), offset_(offset) {}

  void on_progress(const Progress& progress) override { observer_.on_progress(overall(progress)); }
  void on_report(const Progress& progress, const std::optional<MetricSums>& sums) override {
    observer_.on_report(overall(progress), sums ? sums->score(targets_) : Score{});
  }

 private:
  [[nodiscard]] Progress overall(Progress progress) const {
    progress.step += offset_;
    return progress;
  }

  Observer& observer_;
  const Scaling& targets_;
  size_t offset_;
};

}  // namespace mlptrain
