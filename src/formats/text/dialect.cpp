#include "formats/text/dialect.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "formats/text/table_splitter.hpp"

namespace mlptrain {
namespace {

struct Row {
  size_t record;
  std::vector<std::string> cells;
  size_t numbers;
  size_t full_count;  // with the empty cells at its end
};

// Where a column mixes numbers and words, the run is only a stretch of the table. So the lines of
// its width that adjoin it have a say in what the columns hold.
std::vector<Pattern> widened_sample(Records records, size_t from, const LineRun& run, size_t width,
                                    const MissingCodes& codes) {
  constexpr size_t longest_header = 4;
  const RowShape shape(width, run.sample, run.delimiter);
  const Records above = records.subspan(from, run.records.begin - from);
  CellSplitter splitter(run.delimiter);
  const auto pattern_at = [&](size_t record) -> std::optional<Pattern> {
    const Cells cells = splitter.split(records[record].text);
    const Pattern pattern(cells, splitter.full_count(), codes);
    return shape.fits(cells.size(), pattern.full_count) && !pattern.is_prose
               ? std::optional(pattern)
               : std::nullopt;
  };
  std::vector<Pattern> sample;
  size_t wordy = 0;
  for (size_t i = run.records.begin; i-- > from && sample.size() < sampled_rows;) {
    const std::optional<Pattern> pattern = pattern_at(i);
    if (!pattern || shape.numeric_columns() == width ||
        records[i].line + 1 != records[i + 1].line) {
      break;
    }
    wordy += shape.count_in_numeric(*pattern, CellKind::number) == 0 ? 1 : 0;
    sample.push_back(*pattern);
  }
  sample.resize(wordy > longest_header ? sample.size() : 0);
  sample.insert(sample.end(), run.sample.begin(), run.sample.end());
  const Records headings = above.last(std::min(above.size(), longest_header));
  for (size_t i = run.records.end; i < std::min(records.size(), run.records.begin + sampled_rows);
       ++i) {
    const std::optional<Pattern> pattern = pattern_at(i);
    if (!pattern || records[i - 1].line + 1 != records[i].line) {
      break;
    }
    if (std::ranges::count(headings, records[i].text, &TextRecord::text) == 0 &&
        !is_comment(records[i].text) && !is_rule(records[i].text)) {
      sample.push_back(*pattern);
    }
  }
  return sample;
}

// The run may have begun late, after a stray line or a faulty row. This goes up from it over all
// that could be a row, and across text to any more rows of the same kind.
size_t find_start(Records records, size_t from, const LineRun& run, TableSplitter& splitter,
                  const ReadOptions& options) {
  const RowShape& shape = splitter.shape();
  const MissingCodes codes(options.missing_values);
  size_t start = run.records.begin;
  size_t streak = 0;
  bool is_apart = false;
  for (size_t i = start, nearest = start; i-- > from;) {
    const LineKind kind = splitter.split(records[i].text);
    if (splitter.cells().empty() || is_comment(records[i].text)) {
      continue;
    }
    if (shape.width() > 1 && is_rule(records[i].text)) {
      is_apart = true;
      continue;
    }
    const Pattern pattern(splitter.cells(), splitter.full_count(), codes);
    const bool fits = shape.fits(pattern.kinds.size(), pattern.full_count);
    const bool has_numbers = shape.count_in_numeric(pattern, CellKind::number) > 0;
    // Beside one column of numbers and words, only its place tells a header from a row.
    const bool may_be_row =
        shape.width() == 1 || options.header == false ||
        (shape.numeric_columns() == 1 && !is_apart && i > from &&
         CellSplitter(run.delimiter).split(records[i - 1].text).size() == shape.width() &&
         run.delimiter != ' ');
    const bool heads = fits && !has_numbers && shape.conflicts(pattern) > 0 && !may_be_row;
    const bool is_row = fits && !heads && (kind != LineKind::text || shape.width() == 1);
    const bool is_faulty = kind == LineKind::misfit && pattern.numbers > 0 && shape.width() > 1 &&
                           !is_count_line(records[i].text, shape.width());
    if (!is_apart && (is_row || is_faulty)) {
      start = i;
    } else if (is_row && kind == LineKind::row && has_numbers && pattern.kinds.size() > 1) {
      nearest = i;
      start = ++streak > 1 ? i : start;
    } else {
      start = heads && streak == 1 ? nearest : start;
      streak = 0;
      is_apart = true;
    }
    is_apart = is_apart && start != i;
  }
  return start;
}

// The first ones that could be rows, or a header among them.
std::vector<Row> first_rows(Records records, size_t start, TableSplitter& splitter) {
  std::vector<Row> rows;
  for (size_t i = start; i < std::min(records.size(), start + sampled_rows); ++i) {
    const LineKind kind = splitter.split(records[i].text);
    const Cells cells = splitter.cells();
    if (!cells.empty() && !is_comment(records[i].text) &&
        (kind == LineKind::row || kind == LineKind::labelled || rows.empty())) {
      const auto numbers = static_cast<size_t>(std::ranges::count_if(cells, looks_like_number));
      rows.push_back({i, {cells.begin(), cells.end()}, numbers, splitter.full_count()});
    }
  }
  return rows;
}

std::vector<std::string> cells_of(size_t column, std::span<const Row> rows,
                                  const MissingCodes& codes) {
  std::vector<std::string> cells;
  for (const Row& row : rows) {
    if (column < row.cells.size() && !is_missing(row.cells[column]) &&
        !codes.has_word(row.cells[column])) {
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

bool is_header(const Row& row, const Row* below, const MissingCodes& codes) {
  if (row.numbers == 0) {
    return true;
  }
  if (below == nullptr) {
    return false;
  }
  for (size_t i = 0; i < std::min(row.cells.size(), below->cells.size()); ++i) {
    const std::string& cell = row.cells[i];
    if (!is_missing(cell) && !looks_like_number(cell) && !is_infinity(cell) &&
        !codes.has_word(cell) && looks_like_number(below->cells[i])) {
      return true;
    }
  }
  // Unless the data is whole numbers too, and may simply start that way.
  return row.cells.size() > 3 && counts_from_zero(row) &&
         std::ranges::any_of(below->cells, [](const std::string& cell) {
           return cell.find_first_of(".,") != std::string::npos;
         });
}

// A line of nearly the right width, just above the rows, is a faulty header and no title.
std::optional<Header> faulty_header(Records records, const Row& first, char delimiter) {
  size_t at = first.record;
  while (at > 0 && (is_comment(records[at - 1].text) || is_rule(records[at - 1].text))) {
    --at;
  }
  if (at-- == 0) {
    return std::nullopt;
  }
  CellSplitter splitter(delimiter);
  const Cells cells = splitter.split(records[at].text);
  Header header{at, {cells.begin(), cells.end()}};
  if (cells.size() + 1 == first.cells.size() && records[first.record].text.starts_with('"')) {
    header.names.insert(header.names.begin(), "");  // R's write.table gives its row names none.
    return header;
  }
  const Pattern pattern(cells, cells.size(), {});
  const bool is_near = delimiter != ' ' || cells.size() + 1 == first.cells.size() ||
                       cells.size() == first.cells.size() + 1;
  // One name above two columns may stand for decimal commas, or for words with a space.
  const bool may_be_one = first.cells.size() == 2 && (delimiter == ',' || first.numbers < 2);
  return (cells.size() > 1 || may_be_one) && is_near && !pattern.is_prose && pattern.numbers == 0
             ? std::optional(header)
             : std::nullopt;
}

void find_header(Dialect& dialect, Records records, std::span<const Row> rows,
                 const ReadOptions& options) {
  const Row& first = rows.front();
  const Records above = records.first(first.record);
  const size_t width = dialect.shape.width();
  std::optional<Header>& header = dialect.header;
  if (options.header_line > 0) {
    const auto line = std::ranges::find(records, options.header_line, &TextRecord::line);
    header = header_at(above, line - records.begin(), dialect.delimiter, width);
    return;
  }
  const Header own{first.record, first.cells};
  const bool heads =
      options.first_line == 0 &&
      is_header(first, rows.size() > 1 ? &rows[1] : nullptr, MissingCodes(options.missing_values));
  header = declared_header(above, width);
  if (const std::optional<Header> nearest = header_above(above, dialect.delimiter, width)) {
    const TextRecord& record = above[nearest->record];
    const bool is_plain =
        !nearest->is_comment && record.text.find_first_of("=@") == std::string::npos;
    // The first row has the better claim if it has words, and the line above may be a title.
    const bool may_be_title =
        nearest->is_comment
            ? 2 * first.numbers <= first.cells.size()
            : dialect.shape.numeric_columns() == 0 || record.line + 1 != records[first.record].line;
    header = (header && !(is_plain && header->more_records.empty())) || (heads && may_be_title)
                 ? header
                 : nearest;
  }
  header = header ? header : heads ? own : faulty_header(records, first, dialect.delimiter);
  const bool is_numbered = !header && counts_from_zero(first) && all_have_decimals(rows.subspan(1));
  header = !header && (options.header || (is_numbered && first.cells.size() > 2)) ? own : header;
  dialect.may_have_header =
      !header && options.first_line == 0 && (is_numbered || may_be_axis(rows));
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
  for (const std::string& cell : cells) {
    const bool is_number = looks_like_number(cell) || is_infinity(cell);
    if (const std::optional<std::string_view> unit = is_number ? "" : unit_of(cell);
        unit && unit->size() <= 6 && (is_number || !is_date(cell))) {
      measurements.insert(cell);
      numbers += unit->empty() || unit == "%" || unit == "€" ? 1 : 0;
    }
  }
  field.is_text = 2 * numbers < cells.size() && measurements.size() <= most_levels;
  field.na_is_word = look_like_codes(cells);
  field.is_identifier = field.is_text && look_like_identifiers(std::move(cells));
}

}  // namespace

Dialect sniff_dialect(Records records, size_t from, const LineRun& run,
                      const ReadOptions& options) {
  const MissingCodes codes(options.missing_values);
  Dialect dialect{.delimiter = run.delimiter, .edges = run.edges};
  // Rows may end in gaps, and then their header is wider than most of them.
  size_t width = run.width;
  const size_t full_count = run.sample.back().full_count;
  for (const Pattern& row : run.sample) {
    width = std::max(width, std::min(row.kinds.size(), full_count));
  }
  for (size_t i = run.records.begin; i-- > 0 && i + 4 > run.records.begin;) {
    CellSplitter splitter(run.delimiter);
    const size_t cells = splitter.split(records[i].text).size();
    width =
        cells <= full_count && splitter.full_count() == full_count ? std::max(width, cells) : width;
  }
  const std::vector<Pattern> sample = widened_sample(records, from, run, width, codes);
  dialect.shape = RowShape(width, sample, run.delimiter);
  TableSplitter splitter(run.delimiter, dialect.shape, codes, run.edges);
  const size_t start =
      options.first_line > 0 ? from : find_start(records, from, run, splitter, options);
  const std::vector<Row> rows = first_rows(records, start, splitter);
  if (rows.empty()) {
    return dialect;
  }
  if (options.header != false) {
    find_header(dialect, records, rows, options);
  }
  const std::optional<Header>& header = dialect.header;
  const bool is_among_rows = header && header->record == rows[0].record;
  const std::span data = std::span(rows).subspan(is_among_rows ? 1 : 0);
  dialect.layout_line = records[header ? header->record : rows[0].record].line;
  dialect.first_row = rows[0].record + (is_among_rows ? 1 : 0);
  // A row may start like a comment, or be nothing but separators.
  while (header && !header->is_comment && options.first_line == 0 &&
         dialect.first_row > header->record + 1) {
    const std::string& text = records[dialect.first_row - 1].text;
    if (!is_comment(text) && !CellSplitter(run.delimiter).split(text).empty()) {
      break;
    }
    --dialect.first_row;
  }
  const size_t columns = header ? header->names.size() : std::min(width, rows[0].full_count);
  dialect.shape = RowShape(columns, sample, run.delimiter);
  for (size_t i = 0; i < columns; ++i) {
    const std::string name(header ? header->names[i] : "");
    dialect.fields.push_back(
        {.name = name.empty() ? fmt::format("column{}", i + 1) : name,
         .is_auxiliary = header && ((i == 0 && name.empty()) || name.starts_with("Unnamed: 0") ||
                                    name == "...1"),
         .unit = header && i < header->units.size() ? header->units[i] : ""});
    classify(dialect.fields.back(), cells_of(i, data, codes));
  }
  return dialect;
}

}  // namespace mlptrain
