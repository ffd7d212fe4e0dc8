#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/source.hpp"

namespace mlptrain {

/// Notices the totals or averages that close a spreadsheet's table: by a label such as "Total", or
/// because the last row is the sum of the others.
class TotalsDetector {
 public:
  struct Finding {
    size_t line;
    std::string sign;  ///< Such as "is labelled 'Total'".
  };

  /// Must be called for at least the first and the last rows. `row` counts from 0.
  void see_cells(std::span<const std::string_view> cells, size_t row, size_t line);
  /// For all rows. `line` is that of the block's last.
  void see_values(Block block, size_t line);

  [[nodiscard]] size_t rows() const { return rows_; }
  /// Once all rows have been seen.
  [[nodiscard]] std::optional<Finding> finding(std::span<const ColumnSlice> picks) const;

 private:
  struct Label {
    size_t row;
    size_t line;
  };

  [[nodiscard]] bool last_row_is_sum(std::span<const ColumnSlice> picks) const;

  std::map<std::string, Label> labels_;  // where each came first
  std::vector<double> sums_;
  std::vector<double> last_row_;
  size_t last_line_ = 0;
  size_t rows_ = 0;
};

}  // namespace mlptrain
