#include "data/source.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "data/classes.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

std::string Source::word(size_t, double cell) const {
  return fmt::format("{}", cell);
}

std::string describe_lines(std::span<const Range> lines) {
  constexpr size_t most_named = 6;
  std::string text = lines.size() == 1 && lines[0].size() == 1 ? "line" : "lines";
  for (const Range& range : lines.first(std::min(lines.size(), most_named))) {
    text += fmt::format("{} {}", &range == lines.data() ? "" : ",", range.begin);
    text += range.size() > 1 ? fmt::format("-{}", range.end - 1) : "";
  }
  return lines.size() > most_named ? text + " and more" : text;
}

std::string LineUse::description() const {
  return fmt::format("{}, rows on {}{}",
                     header > 0 ? fmt::format("names on line {}", header) : "no names",
                     rows.size() > 0 ? describe_lines({&rows, 1}) : "no line",
                     unused.empty() ? "" : "; not used: " + describe_lines(unused));
}

std::vector<std::string> Source::notes() const {
  std::vector<std::string> notes;
  if (const std::optional<LineUse> use = line_use(); use && use->unused_count > 0) {
    notes.push_back(fmt::format("{}: {}", name_, use->description()));
  }
  return notes;
}

void Source::mark_missing_codes(std::span<const ColumnSlice> picks, Block block) {
  for (size_t row = 0; !codes_.empty() && row < block.rows; ++row) {
    for (const ColumnSlice& pick : picks) {
      const bool is_float32 = fields_[pick.field].is_float32;
      for (double& cell : std::span(block.row(row) + pick.slot, pick.columns.size())) {
        const bool is_word = pick.as_word && !std::isnan(cell);
        const std::string text = is_word ? word(pick.field, cell) : "";
        const double number = is_word ? label_value(text).value_or(NAN) : cell;
        if (codes_.has_number(number, is_float32) || (is_word && codes_.has_word(text))) {
          first_gap_ = first_gap_.value_or(is_word ? text : fmt::format("{:.7g}", number));
          cell = NAN;
        }
      }
    }
  }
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
  first_gap_.reset();
  block.rows = std::min(block.rows, rows - last_block_.end);
  last_block_ = {last_block_.end, last_block_.end + block.rows};
  if (block.rows > 0) {
    fill(picks, last_block_.begin, block);
    mark_missing_codes(picks, block);
  } else {
    last_block_ = {};
  }
  return block.rows;
}

std::string ArraySource::place(size_t row) const {
  return fmt::format("{}, row {}", name_, last_block_.begin + row + 1);
}

}  // namespace mlptrain
