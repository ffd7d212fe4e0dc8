#pragma once

#include <array>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "data/source.hpp"

namespace mlptrain {

/// Notices the totals or averages that close a spreadsheet's table: by a label such as "Total", or
/// because the last row is the sum of the others.
class TotalsDetector {
 public:
  struct Finding {
    size_t line;
    std::string sign;  // Such as "is labelled 'Total'".
  };

  // Must be called for at least the first and the last rows. `row` counts from 0.
  void see_cells(std::span<const std::string_view> cells, size_t row, size_t line) {
    for (const std::string_view cell : cells.first(std::min(cells.size(), labelled_columns))) {
      if (names_totals(cell)) {
        labels_.try_emplace(std::string(cell), Label{row, line});
      }
    }
  }

  // For all rows. `line` is that of the block's last.
  void see_values(Block block, size_t line) {
    sums_.resize(block.width);
    for (size_t row = 0; row < block.rows; ++row) {
      const double* values = block.row(row);
      for (size_t i = 0; i < block.width; ++i) {
        sums_[i] += std::isnan(values[i]) ? 0 : values[i];
      }
    }
    last_row_.assign(block.row(block.rows - 1), block.row(block.rows));
    last_line_ = line;
    rows_ += block.rows;
  }

  [[nodiscard]] size_t rows() const { return rows_; }

  // Once all rows have been seen.
  [[nodiscard]] std::optional<Finding> finding(std::span<const ColumnSlice> picks) const {
    std::optional<Finding> first;
    for (const auto& [text, label] : labels_) {
      // A word that came earlier too is a category, as "average" is beside "good".
      const bool closes = label.row + closing_rows >= rows_ && 2 * label.row > rows_;
      if (closes && (!first || label.line < first->line)) {
        first = {label.line, "is labelled " + quote(text)};
      }
    }
    if (!first && last_row_is_sum(picks)) {
      first = {last_line_, "holds the sums of the rows above it"};
    }
    return first;
  }

 private:
  // An index and an empty cell may come before the label.
  static constexpr size_t labelled_columns = 3;
  // Several such rows may follow one another, and a footnote after them.
  static constexpr size_t closing_rows = 5;

  static bool names_totals(std::string_view cell) {
    constexpr std::array<std::string_view, 14> labels{
        "total", "totals", "grand total", "subtotal",       "sum",        "mean",   "average",
        "avg",   "summe",  "gesamt",      "gesamtergebnis", "mittelwert", "totale", "totaal"};
    if (cell.empty() || cell.front() < 'A') {  // Most cells are numbers.
      return false;
    }
    const std::string word = lower_case(trim(cell.substr(0, cell.find_first_of(":("))));
    return std::ranges::find(labels, word) != labels.end();
  }

  struct Label {
    size_t row;
    size_t line;
  };

  [[nodiscard]] bool last_row_is_sum(std::span<const ColumnSlice> picks) const {
    constexpr size_t fewest_rows = 6;  // Among fewer, it happens by chance.
    constexpr double rounding = 1e-3;  // A sheet exports its numbers as it shows them.
    if (rows_ < fewest_rows) {
      return false;
    }
    size_t columns = 0;
    size_t summed = 0;
    for (const ColumnSlice& pick : picks) {
      if (const double last = last_row_[pick.slot]; !pick.as_word && std::isfinite(last)) {
        ++columns;
        summed += std::abs(sums_[pick.slot] - 2 * last) < rounding * std::abs(last) ? 1 : 0;
      }
    }
    return 2 * summed > columns;
  }

  std::map<std::string, Label> labels_;  // where each came first
  std::vector<double> sums_;
  std::vector<double> last_row_;
  size_t last_line_ = 0;
  size_t rows_ = 0;
};

}  // namespace mlptrain
