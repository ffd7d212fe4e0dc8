#pragma once

#include "train/exchange.hpp"

namespace mlptrain {

/// One worker's part in applying the optimizer to a total gradient.
class Updater {
 public:
  /// A few kilobytes at a time, so that a sum reaches Adam in the first-level cache.
  static constexpr size_t chunk_floats = 1024;

  explicit Updater(const ExchangeSetting& setting);

  /// `sum(range, room)` returns the total gradient of a range of this worker's slice. It may use
  /// `room` for it. All the node's workers must call this.
  template <class Sum>
  void apply(const simd::UpdateStep& step, Exchange& exchange, const Sum& sum) {
    for (size_t at = slice_.begin; at < slice_.end; at += chunk_floats) {
      const Range range{at, std::min(slice_.end, at + chunk_floats)};
      const std::span<const float> total = sum(range, room_.span().first(range.size()));
      if (layers_.empty()) {
        simd::update(step, total, state_.from(at));
      } else if (total.data() != total_ + at) {
        std::copy(total.begin(), total.end(), total_ + at);
      }
    }
    if (!layers_.empty()) {
      apply_with_norms(step, exchange);
    }
  }

 private:
  struct LayerChunks {
    Range floats;
    Range chunks;  ///< Among those of all layers.
  };

  void apply_with_norms(simd::UpdateStep step, Exchange& exchange);
  float clipping(Exchange& exchange);
  void apply_lamb(const simd::UpdateStep& step, Exchange& exchange);
  template <class Visit>
  void for_each_own_chunk(const LayerChunks& layer, const Visit& visit) const;

  const OptimizerOptions& options_;
  simd::UpdateState state_;
  float* total_;
  float* norms_;
  Range slice_;
  Buffer room_{chunk_floats};
  std::vector<LayerChunks> layers_;  // only where norms are needed
  Range own_chunks_;
};

}  // namespace mlptrain
