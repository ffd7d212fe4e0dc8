#include "formats/text/delimited.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

#include "base/text.hpp"
#include "formats/text/cells.hpp"
#include "formats/text/dialect.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// How much of a file its dialect is judged by.
constexpr size_t examined_records = 200;
constexpr size_t examined_bytes = size_t{1} << 20;
constexpr size_t fewest_examined_records = 4;

// A quote that stays open for longer was never meant to be one.
constexpr size_t most_lines_in_cell = 100;

class Delimited final : public Source {
 public:
  explicit Delimited(ByteStream stream)
      : Source(stream.name()),
        lines_(std::move(stream)),
        ahead_(read_ahead()),
        dialect_(examine(ahead_)),
        next_ahead_(dialect_.first_row),
        splitter_(dialect_.delimiter),
        numbers_(dialect_.delimiter == ';') {
    fields_ = dialect_.fields;
    if (fields_.empty()) {
      throw InputError(name_, "it holds no table", "Give a file with one sample on each line.");
    }
    if (fields_.size() > most_columns) {
      throw InputError(at_line(dialect_.layout_line),
                       fmt::format("there are over {} columns", with_commas(most_columns)),
                       "Put one sample on each line.");
    }
  }

  [[nodiscard]] std::string format() const override { return "delimited text"; }
  [[nodiscard]] bool has_header() const override { return dialect_.has_header; }
  [[nodiscard]] std::string place(size_t row) const override { return at_line(block_lines_[row]); }
  [[nodiscard]] std::optional<std::string> first_text() const override { return first_text_; }
  [[nodiscard]] const std::vector<std::string>* words() const override { return &words_; }

  size_t read(std::span<const Pick> picks, Block block) override {
    if (block_lines_.empty()) {
      settle_decimal_mark(picks);
    }
    block_lines_.clear();
    first_text_.reset();
    while (block_lines_.size() < block.rows && next_record()) {
      const std::vector<std::string_view>& cells = splitter_.split(record_.text);
      if (cells.empty() || is_remark(cells.size())) {
        continue;
      }
      check_width(cells.size());
      double* row = block.row(block_lines_.size());
      for (const Pick& pick : picks) {
        const std::string_view cell = pick.field < cells.size() ? cells[pick.field] : "";
        const std::optional<double> value = pick.as_word ? word(cell) : numbers_(cell);
        row[pick.slot] = value.value_or(NAN);
        if (!value && !first_text_) {
          first_text_ = as_utf8(cell);
        }
      }
      block_lines_.push_back(record_.line);
    }
    return block_lines_.size();
  }

 private:
  [[nodiscard]] std::string at_line(size_t line) const { return fmt::format("{}:{}", name_, line); }

  std::vector<Record> read_ahead() {
    std::vector<Record> records;
    size_t bytes = 0;
    while (records.size() < examined_records &&
           (bytes < examined_bytes || records.size() < fewest_examined_records) && read_record()) {
      bytes += record_.text.size();
      records.push_back(record_);
    }
    return records;
  }

  // A later "0,5" tells what an earlier "1,234" means.
  void settle_decimal_mark(std::span<const Pick> picks) {
    for (const Record& record : std::span(ahead_).subspan(next_ahead_)) {
      const std::vector<std::string_view>& cells = splitter_.split(record.text);
      for (const Pick& pick : picks) {
        if (pick.field < cells.size() && !pick.as_word && !is_comment(record.text)) {
          numbers_(cells[pick.field]);
        }
      }
    }
  }

  bool next_record() {
    if (next_ahead_ == ahead_.size()) {
      return read_record();
    }
    record_ = std::move(ahead_[next_ahead_++]);
    return true;
  }

  bool read_record() {
    std::optional<std::string_view> line = lines_.next();
    while (line && (trim(*line).empty() || *line == "\x1A")) {  // DOS ends a file with Ctrl-Z.
      line = lines_.next();
    }
    if (!line) {
      return false;
    }
    record_.line = lines_.number();
    record_.text = *line;
    for (bool open = ends_in_quotes(*line, false) && !is_comment(*line); open;
         open = ends_in_quotes(*line, true)) {
      line = lines_.next();
      if (!line || lines_.number() > record_.line + most_lines_in_cell ||
          record_.text.size() > Lines::longest) {
        throw InputError(at_line(record_.line), "a quote opens here and is never closed",
                         "Close it, or remove it.");
      }
      record_.text.append(" ").append(*line);
    }
    return true;
  }

  // A row that only starts like a comment, such as "#12,0.5,3", is data.
  [[nodiscard]] bool is_remark(size_t cells) const {
    const std::string_view text = trim(record_.text);
    return is_comment(text) && (cells != fields_.size() || text.substr(1).starts_with(' '));
  }

  void check_width(size_t cells) const {
    if (cells > fields_.size() || splitter_.full_count() < fields_.size()) {
      const size_t found = cells > fields_.size() ? cells : splitter_.full_count();
      throw InputError(at_line(record_.line),
                       fmt::format("this row has {}, but {} {} has {}", count_of(found, "column"),
                                   has_header() ? "the header on line" : "line",
                                   dialect_.layout_line, fields_.size()),
                       "Give every row the same columns, or remove this one.");
    }
  }

  std::optional<double> word(std::string_view cell) {
    if (is_missing(cell)) {
      return std::nullopt;
    }
    const auto [entry, is_new] = word_indices_.try_emplace(std::string(cell), words_.size());
    if (is_new) {
      words_.push_back(as_utf8(cell));
    }
    return static_cast<double>(entry->second);
  }

  Lines lines_;
  Record record_;
  std::vector<Record> ahead_;
  Dialect dialect_;
  size_t next_ahead_;
  Splitter splitter_;
  NumberParser numbers_;
  std::vector<size_t> block_lines_;
  std::optional<std::string> first_text_;
  std::vector<std::string> words_;
  std::unordered_map<std::string, size_t> word_indices_;
};

}  // namespace

std::unique_ptr<Source> open_delimited(ByteStream stream) {
  return std::make_unique<Delimited>(std::move(stream));
}

}  // namespace mlptrain
