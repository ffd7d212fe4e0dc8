// A sheet becomes text, with a line for each row, and the reader of text finds the table in that.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "formats/excel/workbook.hpp"
#include "formats/readers.hpp"

namespace mlptrain {
namespace {

using excel::SheetRow;

struct ChosenSheet {
  std::string name;  // For messages. It has the sheet's if there are several.
  std::vector<SheetRow> rows;
};

// Without a name, the first visible one that has cells.
ChosenSheet choose_sheet(excel::Package& package, const std::string& wanted) {
  excel::Workbook book(package);
  std::vector<std::string> names;
  for (const excel::Workbook::Sheet& sheet : book.sheets()) {
    names.push_back(sheet.name);
    if (wanted.empty() ? !sheet.is_hidden
                       : lower_case(trim(sheet.name)) == lower_case(trim(wanted))) {
      const std::string suffix = book.sheets().size() > 1 ? ", sheet " + quote(sheet.name) : "";
      if (ChosenSheet chosen{package.name() + suffix, book.rows_of(sheet)};
          !chosen.rows.empty() || !wanted.empty()) {
        return chosen;
      }
    }
  }
  if (wanted.empty()) {
    throw InputError(package.name(), "no visible sheet has any cells",
                     "Name a hidden one in data.sheet.");
  }
  throw SettingError("data.sheet", fmt::format("{} has no sheet {}", package.name(), quote(wanted)),
                     fmt::format("{}It has {}.", suggestion(wanted, names), quote_list(names)));
}

// The given lines, or else all from the first that is as full as most are.
std::span<const SheetRow> likely_table(std::span<const SheetRow> rows, const ReadOptions& options) {
  if (options.last_line > 0) {
    rows = {rows.begin(), std::ranges::upper_bound(rows, options.last_line, {}, &SheetRow::number)};
  }
  if (const size_t first = options.header_line > 0 ? options.header_line : options.first_line;
      first > 0) {
    return {std::ranges::lower_bound(rows, first, {}, &SheetRow::number), rows.end()};
  }
  std::map<size_t, size_t> cells_by_width;
  size_t usual = 0;
  for (const SheetRow& row : rows) {
    const size_t cells = cells_by_width[row.cells.size()] += row.cells.size();
    usual = cells >= cells_by_width[usual] ? row.cells.size() : usual;
  }
  return {
      std::ranges::find_if(rows, [&](const SheetRow& row) { return row.cells.size() >= usual; }),
      rows.end()};
}

// Those of its first row, and others that a tenth of its rows fill. That leaves out the margins,
// and remarks beside the table.
std::set<size_t> columns_of(std::span<const SheetRow> table) {
  std::map<size_t, size_t> fills;
  std::set<size_t> columns;
  for (const SheetRow& row : table) {
    for (const excel::Cell& cell : row.cells) {
      const size_t count = ++fills[cell.column];
      if (&row == table.data() || (count > 1 && 10 * count >= table.size())) {
        columns.insert(cell.column);
      }
    }
  }
  return columns;
}

void append_cell(std::string& line, const std::string& text) {
  const bool needs_quotes = text.find_first_of("\"\t") != std::string::npos;
  line.append(needs_quotes ? 1 : 0, '"');
  for (const char letter : text) {
    line.append(letter == '"' ? 2 : 1, letter == '\n' || letter == '\r' ? ' ' : letter);
  }
  line.append(needs_quotes ? 1 : 0, '"');
}

struct SheetText {
  std::string text;
  std::string first_stray;  // The name of a cell beside the table.
};

SheetText as_text(const ChosenSheet& sheet, const ReadOptions& options, excel::Package& package) {
  const std::span table = likely_table(sheet.rows, options);
  const std::set<size_t> columns = columns_of(table);
  SheetText result;
  size_t line = 1;
  for (const SheetRow& row : sheet.rows) {
    const bool is_in_table = &row >= table.data() && &row < table.data() + table.size();
    package.count_unpacked(columns.size());
    result.text.append(row.number - std::min(row.number, std::exchange(line, row.number)), '\n');
    for (const excel::Cell& cell :
         is_in_table ? std::span(row.cells) : std::span<const excel::Cell>()) {
      if (columns.contains(cell.column) && cell.text.empty()) {
        throw InputError(
            fmt::format("{}, cell {}", sheet.name, excel::cell_name(row.number, cell.column)),
            "its formula has no stored value",
            "Open the workbook in Excel or LibreOffice, and save it.");
      }
      if (!columns.contains(cell.column) && result.first_stray.empty()) {
        result.first_stray = excel::cell_name(row.number, cell.column);
      }
    }
    for (const size_t column : columns) {
      const auto cell = std::ranges::lower_bound(row.cells, column, {}, &excel::Cell::column);
      result.text.append(column != *columns.begin() ? 1 : 0, '\t');
      if (cell != row.cells.end() && cell->column == column) {
        append_cell(result.text, cell->text);
      }
    }
  }
  result.text += '\n';
  return result;
}

}  // namespace

std::unique_ptr<Source> open_workbook(const std::string& file, std::string_view bytes,
                                      ReadOptions options) {
  excel::Package package(file, bytes);
  const ChosenSheet sheet = choose_sheet(package, options.sheet);
  SheetText found = as_text(sheet, options, package);
  options.delimiter = '\t';
  options.decimal = '.';
  options.encoding = "auto";
  std::unique_ptr<Source> source =
      open_delimited(ByteStream(sheet.name, std::move(found.text)), options, "Excel workbook");
  if (!found.first_stray.empty()) {
    source->warn(sheet.name, fmt::format("cells beside the table, such as {}, are not used.",
                                         found.first_stray));
  }
  return source;
}

}  // namespace mlptrain
