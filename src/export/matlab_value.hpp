#pragma once

#include <string>
#include <utility>
#include <vector>
#include "model/model.hpp"

namespace mlptrain::exporting {

/// A MATLAB array. Its numbers or cells run down the columns.
struct MatlabValue {
  enum Kind {
    numbers,
    weights,  ///< Doubles too, but each has the value of a float, and so needs fewer digits.
    text,
    cell
  };

  Kind kind = numbers;
  size_t rows = 0;
  size_t columns = 0;
  std::vector<double> values;
  std::string utf8;
  std::vector<MatlabValue> cells;
};

/// The struct that matlab/+mlptrain/+internal/evaluate.m runs, for both .m and .mat files.
std::vector<std::pair<const char*, MatlabValue>> matlab_fields(const Model& model);

}  // namespace mlptrain::exporting
