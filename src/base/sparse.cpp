#include "base/sparse.hpp"

#include <algorithm>
#include <numeric>

namespace mlptrain {

bool SparseMatrix::is_valid() const {
  return starts.size() == rows + 1 && starts.front() == 0 && std::ranges::is_sorted(starts) &&
         starts.back() == indices.size() && values.size() == indices.size() &&
         std::ranges::all_of(indices, [&](size_t index) { return index < columns; });
}

SparseMatrix SparseMatrix::transposed() const {
  SparseMatrix result{columns, rows, std::vector<size_t>(columns + 1), indices, values};
  for (const std::uint32_t column : indices) {
    ++result.starts[column + 1];
  }
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<size_t> next = result.starts;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t entry = starts[row]; entry < starts[row + 1]; ++entry) {
      const size_t to = next[indices[entry]]++;
      result.indices[to] = static_cast<std::uint32_t>(row);
      result.values[to] = values[entry];
    }
  }
  return result;
}

}  // namespace mlptrain
