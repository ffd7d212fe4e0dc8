#include "data/split.hpp"

#include <algorithm>
#include <queue>
#include "data/permutation.hpp"

namespace mlptrain {

std::vector<bool> random_rows(size_t rows, size_t count, std::uint64_t seed) {
  const Permutation permutation(rows, Random(seed, Stream::split));
  std::vector<bool> held(rows);
  for (size_t row = 0; row < rows; ++row) {
    held[row] = permutation(row) < count;
  }
  return held;
}

std::vector<bool> last_rows(size_t rows, size_t count) {
  std::vector<bool> held(rows - count);
  held.resize(rows, true);
  return held;
}

std::vector<size_t> count_classes(TableView table, size_t column) {
  std::vector<size_t> counts;
  for (size_t row = 0; row < table.rows; ++row) {
    const auto label = static_cast<size_t>(table.row(row)[column]);
    counts.resize(std::max(counts.size(), label + 1));
    ++counts[label];
  }
  return counts;
}

std::vector<bool> stratified_rows(TableView table, size_t column, size_t count,
                                  std::uint64_t seed) {
  const std::vector<size_t> sizes = count_classes(table, column);
  // Each row goes to the class that is furthest below its share, as seats do by Sainte-Laguë's
  // rule.
  std::vector<size_t> quotas(sizes.size());
  std::priority_queue<std::pair<double, size_t>> claims;
  const auto claim = [&](size_t label) {
    if (quotas[label] + 1 < sizes[label]) {
      claims.emplace(static_cast<double>(sizes[label]) / static_cast<double>(2 * quotas[label] + 1),
                     label);
    }
  };
  for (size_t label = 0; label < sizes.size(); ++label) {
    claim(label);
  }
  for (; count > 0 && !claims.empty(); --count) {
    const size_t label = claims.top().second;
    claims.pop();
    ++quotas[label];
    claim(label);
  }

  const Permutation permutation(table.rows, Random(seed, Stream::split));
  std::vector<bool> held(table.rows);
  for (size_t turn = 0; turn < table.rows; ++turn) {
    const size_t row = permutation(turn);
    size_t& quota = quotas[static_cast<size_t>(table.row(row)[column])];
    held[row] = quota > 0;
    quota -= held[row] ? 1 : 0;
  }
  return held;
}

}  // namespace mlptrain
