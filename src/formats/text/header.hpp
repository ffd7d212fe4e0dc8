#pragma once

#include "formats/text/records.hpp"
#include "formats/text/row_shape.hpp"

/// The names and the units that stand above a table's rows.
namespace mlptrain {

struct Header {
  size_t record = 0;
  std::vector<std::string> names;
  std::vector<std::string> units;    ///< None, or as many as the row of units has.
  std::vector<size_t> more_records;  ///< The units, and the other lines that belong to it.
  bool is_comment = false;
  size_t rival_line = 0;  ///< A neighbouring one that could as well hold the names, or 0.
};

/// A line's names, cut so that there are `width` if any way gives that many.
std::vector<std::string> names_in(std::string_view line, char delimiter, size_t width);

/// A list of `width` names after `VARIABLES =`, `Columns:` or `Fields:`, or ARFF's attributes.
std::optional<Header> declared_header(std::span<const TextRecord> above, size_t width);

/// The line of `width` names that is nearest above the table. `above` ends where its rows begin.
std::optional<Header> header_above(std::span<const TextRecord> above, char delimiter, size_t width);

/// The header on this record, with any units between it and the end of `above`.
Header header_at(std::span<const TextRecord> above, size_t record, char delimiter, size_t width);

/// One or two whole numbers that may give a table's size: the rows, and perhaps its width.
bool is_count_line(std::string_view line, size_t width);

}  // namespace mlptrain
