#pragma once

#include <cmath>

#include <set>
#include "data/source.hpp"

namespace mlptrain {

struct FieldSurvey {
  Field field;  ///< With its rows counted.
  size_t numbers = 0;
  size_t missing = 0;
  size_t texts = 0;
  double least = INFINITY;
  double most = -INFINITY;
  double sum = 0;
  bool is_whole = true;
  bool counts_up = true;  ///< By one from row to row.
  /// Of a field with one column: its different numbers or words, until there are over 1,000.
  std::set<double> distinct;
  size_t blocks = 0;  ///< Of such a field: the stretches of rows that have one value.
  double last = NAN;
  Extremes extremes;

  [[nodiscard]] double mean() const { return sum / static_cast<double>(numbers); }
};

/// Reads all of a source, and refuses no value.
std::vector<FieldSurvey> survey(Source& source);

}  // namespace mlptrain
