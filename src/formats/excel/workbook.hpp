#pragma once

#include <vector>

#include "formats/excel/package.hpp"

/// The cells of a workbook in Office Open XML (ECMA-376).
namespace mlptrain::excel {

struct Cell {
  size_t column;     ///< From 0.
  std::string text;  ///< As a CSV file would have it. Empty only for a formula without a value.
  bool is_number = false;
};

struct SheetRow {
  size_t number;  ///< From 1, as Excel shows it.
  std::vector<Cell> cells;
};

/// Such as "B3".
std::string cell_name(size_t row, size_t column);

class Workbook {
 public:
  struct Sheet {
    std::string name;
    std::string part;
    bool is_hidden;
  };

  explicit Workbook(Package& package);

  /// Without those that hold only a chart.
  [[nodiscard]] const std::vector<Sheet>& sheets() const { return sheets_; }
  /// Those that have a cell, in order.
  std::vector<SheetRow> rows_of(const Sheet& sheet);

 private:
  void read_strings(const std::string& part);
  void read_styles(const std::string& part);
  std::string text_of(const std::string& type, size_t style, std::string value);

  Package& package_;
  std::vector<Sheet> sheets_;
  std::vector<std::string> strings_;
  std::vector<bool> shows_date_;  // for each style
  bool counts_from_1904_ = false;
};

}  // namespace mlptrain::excel
