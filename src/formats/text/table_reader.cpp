#include "formats/text/table_reader.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// How much of a file is examined at first. It grows fourfold until a table shows.
constexpr size_t first_records = 200;
constexpr size_t first_bytes = size_t{1} << 20;
constexpr size_t most_bytes = size_t{1} << 24;

void check_lines(const ReadOptions& options) {
  const size_t first = std::max(options.first_line, options.header_line + 1);
  if (options.first_line > 0 && options.first_line < first) {
    throw SettingError("data.first_line", "it is not below data.header_line", "Raise it.");
  }
  if (options.last_line > 0 && options.last_line < first) {
    throw SettingError("data.last_line", "it is above the table's first row", "Raise it.");
  }
  if (options.header_line > 0 && options.header == false) {
    throw SettingError("data.header_line", "data.header is false", "Remove one of the two.");
  }
}

}  // namespace

TableReader::TableReader(ByteStream stream, const ReadOptions& options)
    : records_(std::move(stream), options.encoding, options.last_line),
      has_chosen_lines_(options.header_line + options.first_line + options.last_line > 0),
      keeps_blank_rows_(options.keeps_blank_rows),
      dialect_(find_table(options)),
      splitter_(dialect_.delimiter, dialect_.shape, MissingCodes(options.missing_values),
                dialect_.edges) {}

Dialect TableReader::find_table(const ReadOptions& options) {
  check_lines(options);
  // Above a chosen line, only the header or what may hold it is kept.
  const size_t first_line = std::max(options.first_line, options.header_line + 1);
  const size_t first_kept = options.header_line > 0
                                ? options.header_line
                                : first_line - std::min(first_line, first_records);
  std::vector<TextRecord> records;
  size_t from = 0;
  for (std::optional<std::string_view> text; first_line > 1 && (text = records_.next_line());) {
    const size_t line = records_.lines().number();
    if (line >= first_line) {
      records_.complete(*text, records.emplace_back());
      break;
    }
    if (line >= first_kept && records.size() < first_records) {
      records.push_back({line, std::string(*text)});
      ++from;
    } else {
      ledger_.skip_quietly(line);
    }
  }
  if (options.header_line > 0 && (records.empty() || records[0].line != options.header_line)) {
    throw SettingError(
        "data.header_line",
        fmt::format("{} is blank, or past the end", records_.at_line(options.header_line)),
        "Count the lines from 1, as an editor does.");
  }

  LineRun run;
  bool has_more = true;
  for (size_t count = first_records, bytes = first_bytes; has_more && !run.is_convincing;
       count *= 4, bytes *= 4) {
    has_more = records_.read_ahead(records, from + count, std::min(bytes, most_bytes));
    run = find_run(records, from, first_line > 1, options);
    if (count > longest_preamble || (bytes >= most_bytes && records.size() < from + count)) {
      break;
    }
  }
  if (has_more &&
      (run.score == 0 || run.is_prose ||
       (!run.is_convincing && 2 * run.records.size() < records.size() - from && run.score < 100))) {
    throw InputError(records_.lines().name(),
                     fmt::format("no table starts in its first {} lines or {}",
                                 with_commas(longest_preamble), format_bytes(most_bytes)),
                     "Say where it starts with data.header_line or data.first_line.");
  }
  const auto begins_sparse = [](const TextRecord& one, const TextRecord& next) {
    return next.text.starts_with('{') && lower_case(trim(one.text)) == "@data";
  };
  if (const auto sparse = std::ranges::adjacent_find(records, begins_sparse);
      sparse != records.end()) {
    throw InputError(records_.at_line(sparse->line), "sparse ARFF is not read",
                     "Save the table with a cell for every column.");
  }
  Dialect dialect = run.score > 0 ? sniff_dialect(records, from, run, options) : Dialect{};
  if (dialect.fields.empty()) {
    throw InputError(records_.lines().name(),
                     first_line > 1 ? fmt::format("it holds no table from line {} on", first_line)
                                    : "it holds no table",
                     "Give a file with one sample on each line.");
  }
  skip_preamble(records, dialect);
  if (dialect.first_row + 1 < records.size()) {
    inspect_first_row(records[dialect.first_row], records[dialect.first_row + 1]);
  }
  std::move(records.begin() + static_cast<std::ptrdiff_t>(dialect.first_row), records.end(),
            std::back_inserter(ahead_));
  return dialect;
}

void TableReader::inspect_first_row(const TextRecord& first, const TextRecord& second) {
  const std::vector<std::string_view> cells = split_loosely(first.text);
  const auto is_whole = [](std::string_view cell) {
    return cell.size() < 10 &&
           cell.find_first_not_of("0123456789") >= cell.size() - (cell.ends_with('.') ? 1 : 0);
  };
  if (cells.size() <= 2 && std::ranges::all_of(cells, is_whole) &&
      !std::ranges::all_of(split_loosely(second.text), is_whole)) {
    for (const std::string_view cell : cells) {
      first_sum_ += std::strtoul(std::string(cell).c_str(), nullptr, 10);
      first_number_ = first_number_ > 0 ? first_number_ : first_sum_;
    }
  }
}

void TableReader::skip_preamble(const std::vector<TextRecord>& records, const Dialect& dialect) {
  const Header header = dialect.header.value_or(Header{SIZE_MAX});
  const std::set<size_t> own(header.more_records.begin(), header.more_records.end());
  for (size_t i = 0; i < dialect.first_row; ++i) {
    if (i == header.record) {
      ledger_.set_header(records[i].line);
      // A header of numbers, or one over nothing but words, could also be a row.
      const bool is_distinct = dialect.shape.numeric_columns() > 0 &&
                               !std::ranges::all_of(header.names, looks_like_number);
      header_text_ = is_distinct ? records[i].text : "";
    } else if (!own.contains(i)) {
      is_comment(records[i].text) ? ledger_.skip_quietly(records[i].line)
                                  : ledger_.skip(records[i]);
    }
    if (i > header.record && annotations_.size() < first_records &&
        !is_mostly_numbers(records[i].text)) {
      annotations_.insert(records[i].text);
    }
  }
}

// Decides what `record_` is.
void TableReader::judge() {
  constexpr size_t most_closing_rows = 5;
  if (has_ended_) {
    ledger_.skip_quietly(record_.line);
    return;
  }
  const LineKind kind = splitter_.split(record_.text);
  const std::string_view text = trim(record_.text);
  const size_t width = dialect_.fields.size();
  if (forced_rows_ > 0) {
    --forced_rows_;
    has_row_ = true;
  } else if (splitter_.cells().empty() && (width > 1 || text != "\"\"")) {
    // pandas writes a missing value that is alone in its row as "".
    blank_lines_.insert(blank_lines_.end(), keeps_blank_rows_ ? 1 : 0, record_.line);
  } else if (repeats_header(kind)) {
    drop_labelled();
    ledger_.skip_quietly(record_.line);
  } else if (is_comment(text) && (splitter_.cells().size() != width || text.find(' ') == 1 ||
                                  text.starts_with("// "))) {
    // One that only starts so, such as "#12,0.5,3", is a row.
    may_rename() ? ledger_.skip(record_) : ledger_.skip_quietly(record_.line);
  } else if (kind == LineKind::row || (kind == LineKind::labelled && ledger_.rows() == 0)) {
    accept_row();
  } else if (kind == LineKind::misfit &&
             (!ledger_.is_interrupted() || ledger_.use().rows.size() == 0) && labelled_.empty()) {
    refuse_width();
  } else if (kind == LineKind::labelled && !ledger_.is_interrupted()) {
    labelled_.size() < most_closing_rows ? labelled_.push_back(record_) : accept_row();
  } else {
    drop_labelled();
    other_header_ = kind == LineKind::names && other_header_ == 0 ? record_.line : other_header_;
    kind == LineKind::text || kind == LineKind::misfit ? ledger_.skip(record_)
                                                       : ledger_.skip_with_warning(record_);
  }
}

// Whether `record_` is the header again, or one of the lines under it. Throws if its names have
// changed places.
bool TableReader::repeats_header(LineKind kind) {
  if (!dialect_.header || header_text_.empty()) {
    return false;
  }
  const Header& header = *dialect_.header;
  const bool may_head = is_comment(record_.text)
                            ? header.is_comment
                            : kind != LineKind::row || splitter_.shape().numeric_columns() < 2;
  if (!may_head && record_.text != header_text_) {
    return false;
  }
  const std::optional<Header> declared = declared_header({&record_, 1}, header.names.size());
  const std::vector<std::string> names =
      declared ? declared->names : names_in(record_.text, dialect_.delimiter, header.names.size());
  if (names == header.names || record_.text == header_text_) {
    other_header_ = 0;
    ledger_.excuse();
    return true;
  }
  const bool is_reordered = names.size() < 1000 && std::ranges::is_permutation(names, header.names);
  if (is_reordered && !has_chosen_lines_) {
    throw InputError(
        records_.at_line(record_.line),
        fmt::format("the header of line {} comes again, with its columns in another order",
                    dialect_.layout_line),
        "Put each table in a file of its own and list both in data.file, or choose one "
        "with data.header_line and data.last_line.");
  }
  if ((is_reordered || declared) && other_header_ == 0) {
    other_header_ = record_.line;
  }
  return is_reordered || (kind != LineKind::row && annotations_.contains(record_.text));
}

// Whether a comment among the rows is like the one that named the columns.
bool TableReader::may_rename() const {
  if (!dialect_.header || !dialect_.header->is_comment || annotations_.contains(record_.text)) {
    return false;
  }
  const std::vector<std::string> names =
      names_in(record_.text, dialect_.delimiter, dialect_.fields.size());
  return names.size() == dialect_.fields.size() && std::ranges::none_of(names, looks_like_number);
}

void TableReader::accept_row() {
  if (other_header_ > 0 && !has_chosen_lines_) {
    ledger_.refuse_other(records_.lines().name(), other_header_);
  }
  has_ended_ = other_header_ > 0;
  if (has_ended_) {
    ledger_.skip_quietly(record_.line);
  } else if (labelled_.empty()) {
    has_row_ = true;
  } else {
    forced_rows_ = labelled_.size() + 1;
    ahead_.push_front(record_);
    ahead_.insert(ahead_.begin(), labelled_.begin(), labelled_.end());
    labelled_.clear();
  }
}

void TableReader::drop_labelled() {
  for (const TextRecord& record : std::exchange(labelled_, {})) {
    ledger_.skip_with_warning(record);
  }
  blank_lines_.clear();
}

size_t TableReader::take_row() {
  has_cells_ = true;
  if (!blank_lines_.empty() && blank_lines_.front() < record_.line) {
    const size_t line = blank_lines_.front();
    blank_lines_.pop_front();
    return line;
  }
  has_row_ = false;
  ledger_.add_row(record_.line);
  return record_.line;
}

void TableReader::close(Source& source) {
  drop_labelled();
  if (records_.stopped_at() > 0) {
    ledger_.skip_quietly(records_.stopped_at());
  }
  ledger_.close(source, has_chosen_lines_);
  if (dialect_.header && dialect_.header->rival_line > 0) {
    source.warn(
        records_.at_line(dialect_.layout_line),
        fmt::format(
            "the names are taken from this line. If they are on line {}, set data.header_line.",
            dialect_.header->rival_line));
  }
  constexpr size_t fewest_rows = 10;
  if (const size_t rest = ledger_.rows() - 1;
      rest >= fewest_rows && !has_chosen_lines_ && (first_number_ == rest || first_sum_ == rest)) {
    source.warn(records_.at_line(ledger_.use().rows.begin),
                "this row is read as a sample, but it may count the rows below it. If so, set "
                "data.first_line.");
  }
  records_.lines().warn_of_encoding(source);
}

void TableReader::refuse_width() const {
  const size_t width = dialect_.fields.size();
  const size_t cells = splitter_.cells().size();
  throw InputError(
      records_.at_line(record_.line),
      fmt::format("this row has {}, but {} {} has {}",
                  count_of(cells > width ? cells : splitter_.full_count(), "column"),
                  dialect_.header ? "the header on line" : "line", dialect_.layout_line, width),
      "Give every row the same columns, or remove this one. If the columns are cut "
      "wrongly, set data.delimiter or data.decimal, and if it is not part of the table, "
      "data.first_line or data.last_line.");
}

}  // namespace mlptrain
