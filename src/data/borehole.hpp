#pragma once

#include <array>

#include "data/source.hpp"

namespace mlptrain {

/// The flow of water through a borehole between two aquifers, in cubic metres a year: a standard
/// test of surrogate models. The inputs are rw, r, Tu, Hu, Tl, Hl, L and Kw.
double borehole_flow(const std::array<double, 8>& inputs);

/// Inputs drawn uniformly from their usual ranges. Row i is the same in every data set and run.
std::unique_ptr<Source> open_borehole(size_t rows);

}  // namespace mlptrain
