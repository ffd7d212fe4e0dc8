#pragma once

#include "model/model.hpp"

namespace mlptrain {

/// The principal components of the table's first `rows`, once its inputs are scaled. With `whiten`,
/// each has a deviation of 1 there, unless it has next to none. It takes one thread, so that no
/// layout changes its bits.
Projection fit_projection(const Table& table, size_t rows, const Scaling& scaling,
                          size_t components, bool whiten);

}  // namespace mlptrain
