#include "formats/text/dialect.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "formats/text/cells.hpp"

namespace mlptrain {
namespace {

struct Row {
  size_t record;
  std::vector<std::string> cells;
  size_t numbers;
  size_t full_count;  // with the empty cells at its end
};

Row split_row(std::string_view text, size_t record, char delimiter) {
  CellSplitter splitter(delimiter);
  const std::vector<std::string_view>& cells = splitter.split(text);
  const auto numbers = std::ranges::count_if(cells, looks_like_number);
  return {
      record, {cells.begin(), cells.end()}, static_cast<size_t>(numbers), splitter.full_count()};
}

std::vector<Row> split_rows(std::span<const TextRecord> records, char delimiter) {
  std::vector<Row> rows;
  for (size_t i = 0; i < records.size(); ++i) {
    Row row = split_row(records[i].text, i, delimiter);
    if (!is_comment(records[i].text) && !row.cells.empty()) {
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

// The first delimiter that splits most of the later rows, since the early ones may be titles. A
// comma comes after the tab and the semicolon because, beside either, it is a decimal mark.
char choose_delimiter(std::span<const TextRecord> records, char decimal) {
  const auto finds_numbers = [](std::span<const Row> rows) {
    return std::ranges::any_of(rows, [](const Row& row) { return row.numbers > 0; });
  };
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    const auto has_it = [&](const TextRecord& record) {
      return record.text.find(delimiter) != std::string::npos;
    };
    if (delimiter != ' ' && std::ranges::none_of(records, has_it)) {
      continue;  // Splitting is most of the cost of opening a file. A space also stands for tabs.
    }
    const std::vector<Row> rows = split_rows(records, delimiter);
    const std::span later = std::span(rows).subspan(rows.size() / 2);
    const size_t cut = std::ranges::count_if(later, [&](const Row& row) {
      return row.cells.size() > 1 && (delimiter != ' ' || row.numbers > 0);
    });
    // In comma-separated cells, this delimiter is an ordinary character.
    const bool is_letter =
        !finds_numbers(later) && finds_numbers(split_rows(records, ',')) &&
        records.back().text.find_first_not_of("0123456789.,;\t -") != std::string::npos;
    if (2 * cut >= std::max<size_t>(1, later.size()) && !is_letter &&
        (delimiter != decimal || records.back().text.find('"') != std::string::npos)) {
      return delimiter;
    }
  }
  return decimal == ',' ? ';' : ',';
}

template <class Measure>
size_t usual(std::span<const Row> rows, const Measure& measure) {
  std::map<size_t, size_t> counts;
  size_t found = 0;
  for (const Row& row : rows) {
    const size_t count = ++counts[measure(row)];
    found = count >= counts[found] ? measure(row) : found;
  }
  return found;
}

// The index of the table's header, or of its first row. Rows may end in gaps, and titles in
// padding.
size_t find_table(std::span<const Row> rows) {
  const size_t width = usual(rows, [](const Row& row) { return row.cells.size(); });
  const size_t full_count = usual(rows, [](const Row& row) { return row.full_count; });
  const auto starts_table = [&](const Row& row) {
    const bool is_like_the_rest =
        row.full_count == full_count &&
        (row.cells.size() > width || (row.numbers > 1 && row.cells.size() + 1 == width));
    return row.cells.size() == width || is_like_the_rest ||
           (row.numbers > 1 && row.numbers == row.cells.size());
  };
  size_t first = std::ranges::find_if(rows, starts_table) - rows.begin();
  // Right above data, a lone number with gaps after it is data too, and no title.
  while (first > 0 && rows[first].numbers > 0 && rows[first - 1].full_count == full_count &&
         rows[first - 1].numbers == rows[first - 1].cells.size()) {
    --first;
  }
  return first;
}

std::vector<std::string> cells_of(size_t column, std::span<const Row> rows) {
  std::vector<std::string> cells;
  for (const Row& row : rows) {
    if (column < row.cells.size() && !is_missing(row.cells[column])) {
      cells.push_back(row.cells[column]);
    }
  }
  return cells;
}

// What pandas writes for columns that have no names.
bool counts_from_zero(const Row& row) {
  const size_t first = row.cells.front().empty() ? 1 : 0;
  for (size_t i = first; i < row.cells.size(); ++i) {
    if (row.cells[i] != std::to_string(i - first)) {
      return false;
    }
  }
  return true;
}

// pandas gives every float a decimal point, so such rows cannot belong with one of whole numbers.
bool all_have_decimals(std::span<const Row> rows) {
  const auto has_decimals = [](const Row& row) {
    return std::ranges::all_of(row.cells, [](const std::string& cell) {
      return is_missing(cell) || cell.find_first_of(".,e") != std::string::npos;
    });
  };
  return rows.size() >= 3 && std::ranges::all_of(rows, has_decimals);
}

// Years or wavelengths: large numbers at even steps, and no others.
bool looks_like_axis(const Row& row) {
  constexpr double least = 100;
  std::vector<double> numbers;
  for (const std::string& cell : row.cells) {
    if (const std::optional<double> number = NumberParser(true)(cell)) {
      numbers.push_back(*number);
    }
  }
  // Three years in a row are a sign. Three other numbers may be at even steps by chance.
  const bool is_enough =
      numbers.size() > 3 || (numbers.size() == 3 && numbers[1] == numbers[0] + 1);
  if (!is_enough || std::min(numbers.front(), numbers.back()) < least) {
    return false;
  }
  const double step = numbers[1] - numbers[0];
  const auto is_off = [&](double one, double next) {
    return !(std::abs(next - one - step) < 1e-6 * std::abs(step));
  };
  return std::ranges::adjacent_find(numbers, is_off) == numbers.end();
}

// With rows below it that are not like it, only the user can tell such a row from data.
bool may_be_axis(std::span<const Row> rows) {
  return rows.size() > 1 && looks_like_axis(rows.front()) &&
         std::none_of(rows.begin() + 1, rows.end(), looks_like_axis);
}

bool is_header(const Row& row, const Row* below) {
  if (row.numbers == 0) {
    return true;
  }
  if (below == nullptr) {
    return false;
  }
  for (size_t i = 0; i < std::min(row.cells.size(), below->cells.size()); ++i) {
    const std::string& cell = row.cells[i];
    if (!is_missing(cell) && !looks_like_number(cell) && !is_infinity(cell) &&
        looks_like_number(below->cells[i])) {
      return true;
    }
  }
  // Unless the data is whole numbers too, and may simply start that way.
  return row.cells.size() > 3 && counts_from_zero(row) &&
         std::ranges::any_of(below->cells, [](const std::string& cell) {
           return cell.find_first_of(".,") != std::string::npos;
         });
}

// Looks above a first row that is data.
std::optional<Row> header_above(std::span<const TextRecord> records, std::span<const Row> rows,
                                size_t first, char delimiter) {
  const Row& data = rows[first];
  if (data.record > 0 && is_comment(records[data.record - 1].text)) {  // as numpy.savetxt has it
    const std::string_view text = trim(records[data.record - 1].text);
    const bool percent_in_name = text.starts_with('%') && !text.starts_with("% ");
    const Row row = split_row(text.substr(percent_in_name ? 0 : 1), data.record - 1, delimiter);
    if (row.cells.size() == data.cells.size() && row.numbers < row.cells.size()) {
      return row;
    }
  }
  // A header of the wrong width is an error to report, not a title to pass over.
  if (first > 0 && (rows[first - 1].cells.size() > 1 || data.cells.size() == 2)) {
    Row row = rows[first - 1];
    if (row.cells.size() + 1 == data.cells.size() && records[data.record].text.starts_with('"')) {
      row.cells.insert(row.cells.begin(), "");  // R's write.table gives its row names no heading.
    }
    return row;
  }
  return std::nullopt;
}

// More different values than this are measurements or dates, and no categories such as "4 doors".
constexpr size_t most_levels = 12;

// Such as "2020-01-31", "31.1.2020", "1/31/20" or "12:30".
bool is_date(std::string_view cell) {
  const std::string_view front = cell.substr(0, cell.find_first_not_of("0123456789-/.:"));
  const auto count = [&](char mark) { return std::ranges::count(front, mark); };
  const bool has_year =
      count('.') == 2 && front.size() - front.rfind('.') != 4;  // Else it has thousands.
  return front.size() >= 4 && front[0] >= '0' &&
         (count('-') == 2 || count('/') == 2 || count(':') > 0 || has_year);
}

// What follows the number at the start of "$1,200.50", "<0.5", "12%" or "43.0 mm". Nothing if there
// is no such number.
std::optional<std::string_view> unit_of(std::string_view cell) {
  for (const std::string_view sign : {"<", ">", "~", "-", "+", "$", "€", "£", " "}) {
    cell.remove_prefix(cell.starts_with(sign) ? sign.size() : 0);
  }
  const std::string_view number = cell.substr(0, cell.find_first_not_of("0123456789.,' "));
  const std::string_view unit = cell.substr(number.size());
  const bool stands_apart = number.find_first_of("., ") != std::string_view::npos ||
                            !std::isalpha(static_cast<unsigned char>(unit.empty() ? ' ' : unit[0]));
  const bool is_one = number.find_first_of("0123456789") != std::string_view::npos &&
                      stands_apart && !unit.starts_with('-');
  return is_one ? std::optional(unit) : std::nullopt;
}

// Decides from its first cells, of which none is missing, whether a column is text or an
// identifier. One that is meant as numbers is not, however it is written, so that what cannot be
// read is reported.
void classify(Field& field, std::vector<std::string> cells) {
  size_t numbers = 0;
  std::set<std::string_view> measurements;
  std::set<std::string_view> dates;
  for (const std::string& cell : cells) {
    const bool is_number = looks_like_number(cell) || is_infinity(cell);
    if (!is_number && is_date(cell)) {
      dates.insert(cell);
    } else if (const std::optional<std::string_view> unit = is_number ? "" : unit_of(cell);
               unit && unit->size() <= 6) {
      measurements.insert(cell);
      numbers += unit->empty() || unit == "%" || unit == "€" ? 1 : 0;
    }
  }
  const bool has_dates = dates.size() > most_levels;
  field.is_text = 2 * numbers < cells.size() && measurements.size() <= most_levels;
  field.na_is_word = look_like_codes(cells);
  field.is_identifier = field.is_text && (has_dates || look_like_identifiers(std::move(cells)));
}

}  // namespace

bool is_comment(std::string_view record) {
  record = trim(record);
  return (record.starts_with('#') && !record.starts_with("#N/A")) || record.starts_with('%');
}

Dialect sniff_dialect(std::span<const TextRecord> records, const ReadOptions& options) {
  Dialect dialect{.delimiter = options.delimiter != 0 ? options.delimiter
                                                      : choose_delimiter(records, options.decimal)};
  const std::vector<Row> rows = split_rows(records, dialect.delimiter);
  if (rows.empty()) {
    return dialect;
  }
  const size_t first = find_table(rows);
  std::optional<Row> header;
  if (options.header != false) {
    header = is_header(rows[first], first + 1 < rows.size() ? &rows[first + 1] : nullptr)
                 ? rows[first]
                 : header_above(records, rows, first, dialect.delimiter);
    const bool is_numbered = !header && counts_from_zero(rows[first]) &&
                             all_have_decimals(std::span(rows).subspan(first + 1));
    header = !header && (options.header || (is_numbered && rows[first].cells.size() > 2))
                 ? rows[first]
                 : header;
    dialect.may_have_header =
        !header && (is_numbered || may_be_axis(std::span(rows).subspan(first)));
  }
  const Row& layout = header ? *header : rows[first];
  dialect.has_header = header.has_value();
  dialect.layout_line = records[layout.record].line;
  dialect.first_row = layout.record + (header ? 1 : 0);
  const auto is_data = [&](const Row& row) { return row.record >= dialect.first_row; };
  const std::span data(std::ranges::find_if(rows, is_data), rows.end());
  size_t columns = layout.cells.size();
  for (const Row& row : header ? std::span<const Row>() : data) {
    columns = std::max(columns, std::min(row.cells.size(), layout.full_count));
  }
  for (size_t i = 0; i < columns; ++i) {
    const std::string name(header ? layout.cells[i] : "");
    dialect.fields.push_back(
        {.name = name.empty() ? fmt::format("column{}", i + 1) : name,
         .is_auxiliary = header && ((i == 0 && name.empty()) || name.starts_with("Unnamed: 0") ||
                                    name == "...1")});
    classify(dialect.fields.back(), cells_of(i, data));
  }
  return dialect;
}

}  // namespace mlptrain
