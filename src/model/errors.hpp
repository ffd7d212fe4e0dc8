#pragma once

#include <string>
#include <vector>

#include "data/transform.hpp"

namespace mlptrain {

struct WorstRow {
  std::size_t row = 0;  ///< Its place among the samples of its files, from 1.
  double actual = 0;
  double predicted = 0;
};

/// How far off one output, or one derivative, is in the user's units. What is undefined is NaN.
struct OutputErrors {
  std::string name;
  std::size_t rows = 0;
  double rmse = NAN;
  double mae = NAN;
  double r2 = NAN;
  double max_error = NAN;
  double median_relative_error = NAN;  ///< These two leave out the rows whose actual value is 0.
  double max_relative_error = NAN;
  std::vector<WorstRow> worst_rows;  ///< The worst first, judged after any transform.
};

/// Takes one output's values, for any number of rows.
class ErrorSums {
 public:
  /// Beyond `most_kept` rows, the median is that of a random sample.
  ErrorSums(std::string name, Transform transform, std::size_t most_kept)
      : name_(std::move(name)), transform_(transform), most_kept_(most_kept) {}

  /// An actual value that is NaN is a gap, and does not count.
  void add(const WorstRow& row);
  [[nodiscard]] OutputErrors errors() const;
  /// Of the actual values.
  [[nodiscard]] double variance() const { return deviations_ / static_cast<double>(rows_); }

 private:
  std::string name_;
  Transform transform_;
  std::size_t most_kept_;
  std::size_t rows_ = 0;
  double mean_ = 0;
  double deviations_ = 0;  // the sum of their squares
  double squares_ = 0;
  double absolutes_ = 0;
  double largest_ = 0;
  double largest_relative_ = 0;
  std::size_t relative_rows_ = 0;
  std::vector<float> relatives_;
  std::vector<std::pair<double, WorstRow>> worst_;
};

}  // namespace mlptrain
