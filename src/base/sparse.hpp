#pragma once

#include <cstdint>
#include <vector>
#include "base/range.hpp"

namespace mlptrain {

/// A matrix as compressed sparse rows. Within a row the indices may come in any order, and entries
/// with the same index add up.
struct SparseMatrix {
  size_t rows = 0;
  size_t columns = 0;
  std::vector<size_t> starts{0};  ///< Row r has the entries from `starts[r]` to `starts[r + 1]`.
  std::vector<std::uint32_t> indices;
  std::vector<double> values;

  /// Whether the three arrays have consistent sizes, and every index is in bounds.
  [[nodiscard]] bool is_valid() const;
  [[nodiscard]] SparseMatrix transposed() const;
};

}  // namespace mlptrain
