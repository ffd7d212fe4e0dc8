#pragma once

#include <string>
#include <utility>
#include <vector>
#include "formats/mat/mat.hpp"
#include "model/model.hpp"

namespace mlptrain::exporting {

/// The struct that matlab/+mlptrain/+internal/evaluate.m runs, for both .m and .mat files.
MatlabVariables matlab_fields(const Model& model);

}  // namespace mlptrain::exporting
