// A sheet becomes text, with a line for each row, and the reader of text finds the table in that.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/field_index.hpp"
#include "formats/excel/workbook.hpp"
#include "formats/readers.hpp"

namespace mlptrain {
namespace {

using excel::SheetRow;

struct ChosenSheet {
  std::string name;  // For messages. It has the sheet's if there are several.
  std::vector<SheetRow> rows;
};

bool has_numbers(const SheetRow& row) {
  return std::ranges::any_of(row.cells, &excel::Cell::is_number);
}

// Without a name, the first visible one that is more than a cover, or else that has any cells.
ChosenSheet choose_sheet(excel::Package& package, const std::string& wanted) {
  constexpr std::ptrdiff_t fewest_rows = 5;
  excel::Workbook book(package);
  std::vector<std::string> names;
  ChosenSheet first;
  for (const excel::Workbook::Sheet& sheet : book.sheets()) {
    names.push_back(sheet.name);
    if (wanted.empty() ? sheet.is_hidden : !same_name(sheet.name, wanted)) {
      continue;
    }
    const std::string suffix = book.sheets().size() > 1 ? ", sheet " + quote(sheet.name) : "";
    ChosenSheet chosen{package.name() + suffix, book.rows_of(sheet)};
    if (!wanted.empty() || std::ranges::count_if(chosen.rows, has_numbers) >= fewest_rows) {
      return chosen;
    }
    if (first.rows.empty()) {
      first = std::move(chosen);
    }
  }
  if (!wanted.empty()) {
    throw SettingError("data.sheet",
                       fmt::format("{} has no sheet {}", package.name(), quote(wanted)),
                       fmt::format("{}It has {}.", suggestion(wanted, names), quote_list(names)));
  }
  if (first.rows.empty()) {
    throw InputError(package.name(), "no visible sheet has any cells",
                     "Name a hidden one in data.sheet.");
  }
  return first;
}

// The given lines, or else all from the first that is as full as most are.
std::span<SheetRow> likely_table(std::span<SheetRow> rows, const ReadOptions& options) {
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

// Those of its first row, and others that a tenth of its rows fill. Columns that are set apart by
// an empty one must have one among them that is half full. That leaves out the margins, and remarks
// and summaries beside the table.
std::set<size_t> columns_of(std::span<const SheetRow> table) {
  std::map<size_t, size_t> fills;
  std::set<size_t> candidates;
  for (const SheetRow& row : table) {
    for (const excel::Cell& cell : row.cells) {
      const size_t count = ++fills[cell.column];
      if (&row == table.data() || (count > 1 && 10 * count >= table.size())) {
        candidates.insert(cell.column);
      }
    }
  }
  std::set<size_t> columns;
  std::vector<size_t> run;
  for (const size_t column : candidates) {
    run.push_back(column);
    if (!candidates.contains(column + 1)) {
      if (std::ranges::any_of(run, [&](size_t one) { return 2 * fills[one] >= table.size(); })) {
        columns.insert(run.begin(), run.end());
      }
      run.clear();
    }
  }
  return columns.empty() ? candidates : columns;
}

// Quotes also keep a first cell such as "# of rooms" from making its row a comment.
void append_cell(std::string& line, const excel::Cell& cell, char decimal) {
  const bool needs_quotes =
      cell.text.find_first_of("\"\t") != std::string::npos || cell.text.find_first_of("#%!/") == 0;
  line.append(needs_quotes ? 1 : 0, '"');
  for (const char letter : cell.text) {
    const bool ends_line = letter == '\n' || letter == '\r';
    line.append(letter == '"' ? 2 : 1, ends_line                                         ? ' '
                                       : cell.is_number && letter == '.' && decimal != 0 ? decimal
                                                                                         : letter);
  }
  line.append(needs_quotes ? 1 : 0, '"');
}

// The table's last rows may have a label such as "Mean" in the margin. In the first column, it
// shows the reader of text that they are no samples.
void move_closing_labels(std::span<SheetRow> table, size_t first_column) {
  for (size_t i = table.size(); i-- > 1 && table[i].cells[0].column < first_column;) {
    std::vector<excel::Cell>& cells = table[i].cells;
    if (cells[0].is_number) {
      return;
    }
    excel::Cell label{first_column, cells[0].text};
    std::erase_if(cells, [&](const excel::Cell& cell) { return cell.column <= first_column; });
    cells.insert(cells.begin(), std::move(label));
  }
}

struct SheetText {
  std::string text;
  std::string first_stray;  // The name of a cell beside the table.
};

SheetText as_text(ChosenSheet& sheet, const ReadOptions& options, excel::Package& package) {
  const std::span table = likely_table(sheet.rows, options);
  const std::set<size_t> columns = columns_of(table);
  move_closing_labels(table, columns.empty() ? 0 : *columns.begin());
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
        append_cell(result.text, *cell, options.decimal);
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
  ChosenSheet sheet = choose_sheet(package, options.sheet);
  SheetText found = as_text(sheet, options, package);
  options.delimiter = '\t';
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
