#pragma once

#include "model/model.hpp"

namespace mlptrain {

/// The principal components of the table's first `rows`, once its inputs are scaled. With `whiten`,
/// each has a standard deviation of 1 on those rows, unless its singular value is negligible. It
/// runs on one thread, so that its bits do not depend on ranks or threads.
Projection fit_projection(const Table& table, size_t rows, const Scaling& scaling,
                          size_t components, bool whiten);

}  // namespace mlptrain
