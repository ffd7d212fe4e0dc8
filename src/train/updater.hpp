#pragma once

#include <optional>

#include "train/replica.hpp"

namespace mlptrain {

/// One worker's optimizer, and the way of a summed gradient into it.
class Updater {
 public:
  /// A few kilobytes at a time, so that a sum reaches the optimizer in the first-level cache.
  static constexpr size_t piece_floats = 1024;

  /// `barrier` waits for the node's other workers.
  Updater(const Deployment& deployment, const Replica& replica, WorkerId worker,
          std::function<void()> barrier);
  Updater(const Updater&) = delete;
  Updater& operator=(const Updater&) = delete;

  /// For an exchange that never holds a whole gradient.
  [[nodiscard]] ElementwiseOptimizer& elementwise() const { return *elementwise_; }

  /// `sum(range, room)` returns the total gradient of a range of this worker's slice. It may use
  /// `room` for it. All the node's workers must call this.
  template <class Sum>
  void apply(const Step& step, const Sum& sum) {
    if (!total_) {
      elementwise_->begin_step(step);
    }
    for (size_t at = slice_.begin; at < slice_.end; at += piece_floats) {
      const Range range{at, std::min(slice_.end, at + piece_floats)};
      const std::span<const float> piece = sum(range, room_.span().first(range.size()));
      if (!total_) {
        elementwise_->update(at, piece);
      } else if (piece.data() != total_->values + at) {
        std::copy(piece.begin(), piece.end(), total_->values + at);
      }
    }
    if (total_) {
      apply_total(step, *total_);
    }
  }

 private:
  void apply_total(Step step, const TotalGradient& total);

  double clip_norm_;
  Range slice_;
  Buffer room_{piece_floats};
  std::optional<TotalGradient> total_;  // only for clipping or a layerwise optimizer
  std::unique_ptr<ElementwiseOptimizer> elementwise_;
  std::unique_ptr<LayerwiseOptimizer> layerwise_;
};

}  // namespace mlptrain
