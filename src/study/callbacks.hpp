#pragma once

#include "study/observer.hpp"

/// What a group adds to each trial's loop. A group counts steps through all of its trials, and
/// `offset` turns a trial's step into that count.
namespace mlptrain {

/// Pauses at one of the group's steps, or once a condition holds on any rank.
class Pause final : public Callback {
 public:
  Pause(size_t at, size_t offset, std::function<bool()> condition)
      : step_(at - std::min(at, offset)), condition_(std::move(condition)) {}

  [[nodiscard]] size_t next_check(size_t step) const override { return std::max(step_, step + 1); }
  bool should_pause(size_t step) override { return condition_() || step >= step_; }

 private:
  size_t step_;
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
