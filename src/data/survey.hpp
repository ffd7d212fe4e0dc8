#pragma once

#include <cmath>

#include "data/source.hpp"

namespace mlptrain {

struct FieldSurvey {
  Field field;  ///< With its rows counted.
  size_t numbers = 0;
  size_t others = 0;  ///< Cells that are text, empty or NaN.
  double least = INFINITY;
  double most = -INFINITY;
  double sum = 0;

  [[nodiscard]] double mean() const { return sum / static_cast<double>(numbers); }
};

/// Reads all of a source, and refuses no value.
std::vector<FieldSurvey> survey(Source& source);

}  // namespace mlptrain
