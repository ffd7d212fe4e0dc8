#include "data/split.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include "data/permutation.hpp"

namespace mlptrain {
namespace {

size_t rows_before(size_t rows, WorkerId fold) {
  const double fraction = static_cast<double>(fold.index) / static_cast<double>(fold.count);
  return std::llround(fraction * static_cast<double>(rows));
}

// After the first fold, the other rows are dealt out in turn, class by class.
std::vector<bool> stratified_fold(TableView table, size_t column, WorkerId fold,
                                  std::uint64_t seed) {
  std::vector<bool> first =
      stratified_rows(table, column, rows_before(table.rows, {1, fold.count}), seed);
  if (fold.index == 0) {
    return first;
  }
  std::vector<size_t> turns = count_classes(table, column);
  for (size_t row = 0; row < table.rows; ++row) {
    turns[static_cast<size_t>(table.row(row)[column])] -= first[row] ? 1 : 0;
  }
  std::exclusive_scan(turns.begin(), turns.end(), turns.begin(), size_t{0});
  const Permutation permutation(table.rows, Random(seed, Stream::split));
  std::vector<bool> held(table.rows);
  for (size_t i = 0; i < table.rows; ++i) {
    if (const size_t row = permutation(i); !first[row]) {
      size_t& turn = turns[static_cast<size_t>(table.row(row)[column])];
      held[row] = 1 + turn++ % (fold.count - 1) == fold.index;
    }
  }
  return held;
}

}  // namespace

std::vector<bool> fold_rows(TableView table, std::optional<size_t> labels, bool is_tail,
                            WorkerId fold, std::uint64_t seed, size_t most) {
  const size_t rows = table.rows;
  std::vector<bool> held(rows);
  // Each class keeps a row out of the first fold, which must leave that one some.
  if (labels && count_classes(table, *labels).size() + rows_before(rows, {1, fold.count}) <= rows) {
    held = stratified_fold(table, *labels, fold, seed);
  } else {
    const Range places{rows_before(rows, fold), rows_before(rows, {fold.index + 1, fold.count})};
    const Permutation permutation(rows, Random(seed, Stream::split));
    for (size_t row = 0; row < rows; ++row) {
      const size_t place = is_tail ? rows - 1 - row : permutation(row);
      held[row] = place >= places.begin && place < places.end;
    }
  }
  const size_t count = std::count(held.begin(), held.end(), true);
  for (size_t row = 0, seen = 0; count > most && row < rows; ++row) {
    if (held[row]) {  // Those that stay are evenly spaced.
      held[row] = seen * most / count != (seen + 1) * most / count;
      ++seen;
    }
  }
  return held;
}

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
