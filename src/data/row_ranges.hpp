#pragma once

#include <cstdint>
#include <vector>

#include "base/range.hpp"

namespace mlptrain {

/// A list of row ranges, indexed as their concatenation.
class RowRanges {
 public:
  void add(Range run);
  [[nodiscard]] size_t size() const { return ends_.empty() ? 0 : ends_.back(); }

  /// Calls `visit(run, rows)` for each part of `wanted`, with the rows that it stands for.
  template <class Visit>
  void for_each_run(Range wanted, const Visit& visit) const {
    size_t run = std::upper_bound(ends_.begin(), ends_.end(), wanted.begin) - ends_.begin();
    for (size_t at = wanted.begin; at < wanted.end; at = ends_[run++]) {
      const size_t first = runs_[run].end - (ends_[run] - at);
      visit(run, Range{first, first + std::min(wanted.end, ends_[run]) - at});
    }
  }

  void serialize(auto& archive) { archive(runs_, ends_); }

 private:
  std::vector<Range> runs_;
  std::vector<size_t> ends_;
};

struct Split {
  RowRanges kept;
  RowRanges held;
};

/// Holds out `count` of the rows as up to 1,024 runs, one at a random place in each of as many
/// equal parts. Both sides can then be read in long stretches.
Split hold_out_runs(Range rows, size_t count, std::uint64_t seed);

/// Holds out one fold, or about `most` of its rows. Each of up to 1,024 equal parts of the rows
/// gives every fold one run, in an order that is rotated at random. For a tail there is one part.
Split hold_out_fold(size_t rows, bool is_tail, WorkerId fold, std::uint64_t seed, size_t most);

}  // namespace mlptrain
