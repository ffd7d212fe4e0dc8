#pragma once

#include <vector>

#include "data/source.hpp"

namespace mlptrain {

/// How columns are kept in float32: each as its distance from an origin, in a unit of its own.
/// Alone, float32 would round timestamps to a few distinct values, and values of 1e-50 to zero.
struct Storage {
  std::vector<double> origins;
  std::vector<double> units;  ///< Powers of two, and 1 for all but extreme columns.

  Storage() = default;
  /// The first `centred` columns get a typical value of the block as their origin, and others zero.
  Storage(Block block, size_t centred);

  [[nodiscard]] size_t size() const { return origins.size(); }
  [[nodiscard]] bool has_units() const;
  [[nodiscard]] float store(size_t column, double value) const {
    return static_cast<float>((value - origins[column]) / units[column]);
  }
  [[nodiscard]] double restore(size_t column, double stored) const {
    return origins[column] + stored * units[column];
  }
  /// The farthest that one of the block's values lies from its column's origin.
  [[nodiscard]] double reach(Block block, size_t column) const;
  /// The unit for a column that reaches this far.
  static double unit_for(double reach);

  void serialize(auto& archive) { archive(origins, units); }
};

}  // namespace mlptrain
