#include "data/row_ranges.hpp"

#include "base/random.hpp"

namespace mlptrain {

void RowRanges::add(Range run) {
  if (run.size() > 0) {
    ends_.push_back(size() + run.size());
    runs_.push_back(run);
  }
}

Split hold_out_runs(Range rows, size_t count, std::uint64_t seed) {
  const size_t parts = std::clamp<size_t>(count, 1, 1024);
  const Random random(seed, Stream::split);
  Split split;
  for (size_t index = 0; index < parts; ++index) {
    const Range part = share(rows, {index, parts});
    const size_t length = share(count, {index, parts}).size();
    const size_t first = part.begin + random.bits(index) % (part.size() - length + 1);
    split.kept.add({part.begin, first});
    split.held.add({first, first + length});
    split.kept.add({first + length, part.end});
  }
  return split;
}

Split hold_out_fold(size_t rows, bool is_tail, WorkerId fold, std::uint64_t seed, size_t most) {
  const size_t parts = is_tail ? 1 : std::min<size_t>(rows / fold.count, 1024);
  const Random random(seed, Stream::split);
  Split split;
  for (size_t index = 0; index < parts; ++index) {
    const Range part = share(rows, {index, parts});
    const size_t place =
        is_tail ? fold.count - 1 - fold.index : (fold.index + random.bits(index) / 2) % fold.count;
    Range run = share(part, {place, fold.count});
    run.begin = run.end - std::min(run.size(), share(most, {index, parts}).size());
    split.kept.add({part.begin, run.begin});
    split.held.add(run);
    split.kept.add({run.end, part.end});
  }
  return split;
}

}  // namespace mlptrain
