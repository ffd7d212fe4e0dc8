#pragma once

#include "data/source.hpp"
#include "formats/text/header.hpp"
#include "formats/text/runs.hpp"

namespace mlptrain {

/// Where a text file's table starts, and how it is laid out.
struct Dialect {
  char delimiter = ',';
  std::optional<Header> header;
  bool may_have_header = false;  ///< The first row is ambiguous: `data.header` must decide.
  std::vector<Field> fields;
  RowShape shape;
  std::vector<size_t> edges;  ///< Of fixed-width columns.
  size_t layout_line = 0;     ///< The line that settled the number of columns.
  size_t first_row = 0;       ///< Among the records that were examined.
};

/// Infers it from a file's first records, of which those before `from` are no rows, and from their
/// best run.
Dialect sniff_dialect(std::span<const TextRecord> records, size_t from, const LineRun& run,
                      const ReadOptions& options);

}  // namespace mlptrain
