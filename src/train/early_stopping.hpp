#pragma once

#include "train/loop.hpp"

namespace mlptrain {

/// Follows the best validation loss, weighted as training is, or without validation rows the best
/// training loss. It keeps the best weights, and finishes the trial when its patience runs out.
class EarlyStopping final : public Callback {
 public:
  /// With a `patience` of 0 it only keeps count. `best_parameters` are those so far, on the root.
  EarlyStopping(size_t patience, std::vector<float> best_parameters)
      : patience_(patience), best_parameters_(std::move(best_parameters)) {}

  void on_interval(Loop& loop) override;
  [[nodiscard]] bool stops_early(const Counters& counters) const override {
    return patience_ > 0 && counters.stale_reports >= patience_;
  }

  [[nodiscard]] const std::vector<float>& best_parameters() const { return best_parameters_; }
  /// Collective: whether the best weights are the result, in place of the present ones. Weights
  /// between two intervals may beat the best, but never become it: a trial must not depend on where
  /// it was stopped.
  bool prefers_best(Loop& loop) const;

 private:
  size_t patience_;
  std::vector<float> best_parameters_;
};

/// The plateau schedule. It reads the count of an `EarlyStopping` that comes before it.
class CutRateOnPlateau final : public Callback {
 public:
  void on_interval(Loop& loop) override;
};

}  // namespace mlptrain
