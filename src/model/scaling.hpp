#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "data/table.hpp"

namespace mlptrain {

enum class Scale { standard, minmax, none, robust, symmetric };

/// The network sees `(value - offset) / scale` of each column, and inputs then pass through
/// `clipped`. The value is the one after any transform. A constant target has a scale of 0, so that
/// it comes out exactly, whatever the network gives.
struct Scaling {
  std::vector<double> offsets;
  std::vector<double> scales;
  double clip = 0;  ///< The bound that scaled values approach, or 0 for none.

  [[nodiscard]] size_t size() const { return offsets.size(); }
  [[nodiscard]] double divisor(size_t column) const {
    return scales[column] > 0 ? scales[column] : 1;
  }
  [[nodiscard]] float to_network(size_t column, double value) const {
    return static_cast<float>((value - offsets[column]) / divisor(column));
  }
  [[nodiscard]] double from_network(size_t column, float value) const {
    return value * scales[column] + offsets[column];
  }
  [[nodiscard]] double clipped(double scaled) const {
    return clip > 0 ? scaled / std::hypot(1.0, scaled / clip) : scaled;
  }
  /// The derivative of a column's scaled and clipped value by its raw one.
  [[nodiscard]] double slope(size_t column, double value) const {
    const double scaled = (value - offsets[column]) / scales[column];
    return (clip > 0 ? std::pow(std::hypot(1.0, scaled / clip), -3) : 1) / scales[column];
  }
  bool operator==(const Scaling&) const = default;
  void serialize(auto& archive) { archive(offsets, scales, clip); }
};

enum class Side { inputs, targets };

/// From a regression's outputs to the user's units. Left empty, they are the same.
struct TargetUnits {
  Scaling scaling;
  Transforms transforms;
};

/// What the training rows held in each encoded input column, before scaling.
struct InputStatistics {
  std::vector<double> means;
  std::vector<double> least;
  std::vector<double> most;

  void serialize(auto& archive) { archive(means, least, most); }
};

/// Of the first `columns`, ignoring NaN. The means are those of the first `training_rows`, and
/// the ranges those of the first `rows`.
InputStatistics measure_inputs(const Table& table, size_t columns, size_t training_rows,
                               size_t rows);

/// Running column statistics, to fit a `Scaling` on rows that are sharded or streamed.
class ColumnSums {
 public:
  /// Parts are kept apart until the end, so the result does not depend on who adds which.
  ColumnSums(size_t parts, size_t width) : width_(width), sums_(parts * 4 * width) {}

  /// The rows are as their storage keeps them. `first` says that they start the part.
  void add(size_t part, TableView rows, bool first);
  /// Zero for the parts that were not added, so those of several ranks combine by addition.
  [[nodiscard]] std::span<double> sums() { return sums_; }

  [[nodiscard]] Scaling fit(Scale method, size_t rows, const Storage& storage, Range columns,
                            Side side = Side::inputs) const;
  [[nodiscard]] InputStatistics statistics(size_t rows, const Storage& storage,
                                           size_t columns) const;

 private:
  size_t width_;
  std::vector<double> sums_;  // [part][sum, sum of squares, least, most][column]
};

/// Scales rows as their storage keeps them, in float32 to keep up with streaming.
class RowScaler {
 public:
  RowScaler(const Scaling& inputs, const Scaling& targets, const Storage& storage,
            std::span<const Partial> partials);
  void operator()(TableView rows) const;

 private:
  std::vector<float> shifts_;
  std::vector<float> factors_;
};

/// Fits some columns of the table's first `rows`. A constant input gets a scale of 1.
Scaling fit_scaling(Scale method, const Table& table, size_t rows, Range columns,
                    Side side = Side::inputs);

/// Makes the table's last columns those of the scaled targets by the scaled inputs, in place. It
/// comes before those are scaled.
void scale_partials(const Scaling& inputs, const Scaling& targets, const Table& table,
                    std::span<const Partial> partials);

/// Scales every row in place, from `first_column` on. The result has no origin to add back.
void apply_scaling(const Scaling& scaling, const Table& table, size_t first_column);

}  // namespace mlptrain
