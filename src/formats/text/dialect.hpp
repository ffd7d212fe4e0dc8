#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/read_options.hpp"
#include "data/source.hpp"

namespace mlptrain {

/// One row of a text table. A quoted line break can make it several lines long.
struct TextRecord {
  size_t line = 0;
  std::string text;
};

/// How a text table is laid out.
struct Dialect {
  char delimiter = ',';
  bool has_header = false;
  bool may_have_header = false;  ///< The first row is ambiguous: `data.header` must decide.
  std::vector<Field> fields;
  size_t layout_line = 0;  ///< The line that settled the number of columns.
  size_t first_row = 0;    ///< Among the records that were examined.
};

/// Infers the dialect from a file's first records, of which none is blank. Titles and comments
/// above the table are passed over. There are no fields if there is no table.
Dialect sniff_dialect(std::span<const TextRecord> records, const ReadOptions& options);

bool is_comment(std::string_view record);

}  // namespace mlptrain
