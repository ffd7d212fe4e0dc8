#pragma once

#include <functional>
#include "linalg/linalg.hpp"

namespace mlptrain::linalg {

/// Gives each of up to `threads` threads an even share of `count` items, and one BLAS thread.
/// Rethrows the error of the lowest share.
void parallel_for(size_t count, size_t threads,
                  const std::function<void(Range, size_t thread)>& work);

/// Cuts `rows` rows into blocks of at most `most`, and calls `work` for each, in order within each
/// thread's share.
void parallel_blocks(size_t rows, size_t most, size_t threads,
                     const std::function<void(Range, size_t thread)>& work);

/// `workers`, with no more threads than this many flops can keep busy.
Workers limit_workers(double operations, const Workers& workers);

/// Where one rank's rows lie in the whole matrix.
struct RowDistribution {
  size_t first_row;
  size_t all_rows;
};

/// Collective.
RowDistribution distribute_rows(size_t rows, const Communicator& ranks);

/// Collective: gives every rank the root's values, in a matrix of the same shape.
template <class T>
void broadcast(const Matrix<T>& matrix, const Communicator& ranks) {
  ranks.broadcast_bytes(std::as_writable_bytes(matrix.values()), 0);
}

/// Collective: calls `add` as `parallel_blocks` would, with a `height` x `width` sum for each
/// thread. Returns the total of those sums, taken in their order, over all ranks.
Matrix<double> sum_over_blocks(
    size_t rows, size_t most, const Workers& workers, size_t height, size_t width,
    const std::function<void(Range, size_t thread, View<double> sum)>& add);

}  // namespace mlptrain::linalg
