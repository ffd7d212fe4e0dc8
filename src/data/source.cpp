#include "data/source.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

std::string Source::word(size_t, double cell) const {
  return fmt::format("{}", cell);
}

size_t ArraySource::read(std::span<const ColumnSlice> picks, Block block) {
  const Field& first = fields_[picks.front().field];
  const size_t rows = first.rows.value_or(0);
  for (const ColumnSlice& pick : picks) {
    const Field& field = fields_[pick.field];
    if (field.rows != rows) {
      throw InputError(
          name_,
          fmt::format("{} has {}, but {} has {}", quote(first.name), count_of(rows, "row"),
                      quote(field.name), with_commas(field.rows.value_or(0))),
          fmt::format("Choose the arrays with data.inputs and data.targets, and say with {} are "
                      "the samples.",
                      field.row_dims.empty() ? "data.samples whether their rows or their columns"
                                             : "data.sample_dims which dimensions"));
    }
  }
  first_text_.reset();
  block.rows = std::min(block.rows, rows - last_block_.end);
  last_block_ = {last_block_.end, last_block_.end + block.rows};
  if (block.rows > 0) {
    fill(picks, last_block_.begin, block);
  } else {
    last_block_ = {};
  }
  return block.rows;
}

std::string ArraySource::place(size_t row) const {
  return fmt::format("{}, row {}", name_, last_block_.begin + row + 1);
}

}  // namespace mlptrain
