#pragma once

#include "train/loop.hpp"

/// What a group adds to each trial's loop.
namespace mlptrain {

/// Pauses at a step, or once a condition holds on any rank.
class Pause final : public Callback {
 public:
  Pause(size_t step, std::function<bool()> condition)
      : step_(step), condition_(std::move(condition)) {}

  [[nodiscard]] size_t next_check(size_t step) const override { return std::max(step_, step + 1); }
  bool should_pause(size_t step) override { return condition_() || step >= step_; }

 private:
  size_t step_;
  std::function<bool()> condition_;
};

/// Passes on each report, with its score, and each sign of progress.
class Relay final : public Callback {
 public:
  Relay(std::function<void(const Progress&, const Score&)> report,
        std::function<void(const Progress&)> progress)
      : report_(std::move(report)), progress_(std::move(progress)) {}

  void on_progress(const Progress& progress) override { progress_(progress); }
  void on_report(const Progress& progress, const std::optional<MetricSums>& sums) override {
    report_(progress, sums ? sums->score() : Score{});
  }

 private:
  std::function<void(const Progress&, const Score&)> report_;
  std::function<void(const Progress&)> progress_;
};

}  // namespace mlptrain
