#pragma once

#include <array>
#include <span>
#include <vector>

#include "data/source.hpp"

/// Conformal prediction intervals, with residuals that are normalised by a model of their size
/// (Papadopoulos and others, 2008; Lei and others, 2018). All values are transformed targets.
namespace mlptrain {

/// One summand of the logarithm of a residual's typical size: a broken line through its knots, and
/// level beyond them.
struct SizeTerm {
  static constexpr size_t most_knots = 8;

  size_t feature = 0;                      ///< 0 is the prediction, and i + 1 is raw input i.
  std::array<double, most_knots> knots{};  ///< Ascending. The last may be repeated.
  std::array<double, most_knots> values{};

  /// 0 for a missing value.
  [[nodiscard]] double operator()(double x) const;
};

struct OutputCalibration {
  double level = 0;  ///< To which the terms are added.
  std::vector<SizeTerm> terms;
  /// Of the held-out residuals over their typical sizes, at evenly spaced ranks up to the largest.
  std::vector<double> quantiles;

  /// An ensemble's `deviation` stands in where it is the larger, as it is away from the data.
  [[nodiscard]] double typical_size(const double* inputs, double mean, double deviation) const;
  void serialize(auto& archive) { archive(level, terms, quantiles); }
};

struct Calibration {
  size_t rows = 0;  ///< That were held out for it. A model without any has no intervals.
  std::vector<OutputCalibration> outputs;

  /// The highest coverage that so many rows can vouch for.
  [[nodiscard]] double most_coverage() const {
    return static_cast<double>(rows) / static_cast<double>(rows + 1);
  }
  /// For each output, the multiple of the typical size that reaches this coverage.
  [[nodiscard]] std::vector<double> factors(double coverage) const;
  void serialize(auto& archive) { archive(rows, outputs); }
};

/// Rows that a model was not trained on. Each list is `[row][output]`.
struct Residuals {
  Block inputs;  ///< Each row starts with its `input_count` raw inputs.
  size_t input_count = 0;
  std::vector<double> means;
  std::vector<double> deviations;
  std::vector<double> errors;
};

Calibration calibrate(const Residuals& residuals);

}  // namespace mlptrain
