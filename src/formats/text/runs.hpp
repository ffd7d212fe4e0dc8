#pragma once

#include "data/read_options.hpp"
#include "formats/text/records.hpp"
#include "formats/text/row_shape.hpp"

/// A file's table is its run of alike lines that holds the most numbers.
namespace mlptrain {

using Records = std::span<const TextRecord>;

/// How many of a table's first rows settle what its columns hold.
inline constexpr size_t sampled_rows = 200;

struct LineRun {
  char delimiter = ',';
  Range records;
  size_t width = 0;             ///< That of most of its rows, without empty cells at their ends.
  std::vector<Pattern> sample;  ///< Its first rows.
  std::vector<size_t> edges;    ///< Where each cell ends, if they line up between spaces.
  double score = 0;             ///< None if the records are all comments.
  /// Enough rows have been seen, and they are too rich in numbers to be a list of settings.
  bool is_convincing = false;
  bool is_prose = false;
};

/// The best of those from the record `from` on. If `takes_first`, it is the first with numbers.
LineRun find_run(std::span<const TextRecord> records, size_t from, bool takes_first,
                 const ReadOptions& options);

}  // namespace mlptrain
