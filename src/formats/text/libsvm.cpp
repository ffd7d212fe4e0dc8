#include <fmt/format.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include "base/text.hpp"
#include "data/classes.hpp"
#include "formats/memory_arrays.hpp"
#include "formats/readers.hpp"
#include "formats/text/cells.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

struct SparseEntry {
  size_t index;
  double value;
};

std::string_view take_token(std::string_view& line) {
  line = trim(line);
  const std::string_view token = line.substr(0, line.find_first_of(" \t"));
  line.remove_prefix(token.size());
  return token;
}

std::optional<SparseEntry> parse_entry(std::string_view token) {
  SparseEntry entry{};
  const char* end = token.data() + token.size();
  const auto [colon, error] = std::from_chars(token.data(), end, entry.index);
  if (error != std::errc() || colon == end || *colon != ':' || colon + 1 == end) {
    return std::nullopt;
  }
  const auto [last, fault] = std::from_chars(colon + (colon[1] == '+' ? 2 : 1), end, entry.value);
  return fault == std::errc() && last == end ? std::optional(entry) : std::nullopt;
}

std::string_view without_comment(std::string_view line) {
  return trim(line.substr(0, line.find('#')));
}

void add_entries(std::string_view line, const LineReader& lines, SparseMatrix& matrix) {
  const auto place = [&] { return fmt::format("{}:{}", lines.name(), lines.number()); };
  for (std::string_view token = take_token(line); !token.empty(); token = take_token(line)) {
    const std::optional<SparseEntry> entry = parse_entry(token);
    if (!entry && token.starts_with("qid:")) {
      continue;
    }
    if (!entry) {
      throw InputError(place(), fmt::format("{} is not an index and a value", quote(token)),
                       "Write each line like 1 3:0.5 7:-1.");
    }
    if (entry->index > most_columns) {
      throw InputError(
          place(), fmt::format("the index {} is over {}", entry->index, with_commas(most_columns)),
          "Use fewer columns.");
    }
    matrix.indices.push_back(static_cast<std::uint32_t>(entry->index));
    matrix.values.push_back(entry->value);
  }
  matrix.starts.push_back(matrix.values.size());
  ++matrix.rows;
}

MemoryArray label_array(std::vector<std::string> labels) {
  StoredArray stored{"y", {labels.size()}};
  std::vector<double> numbers;
  for (const std::string& label : labels) {
    const std::optional<double> value = is_missing_word(label) ? NAN : label_value(label);
    if (!value) {
      stored.texts = std::move(labels);
      break;
    }
    numbers.push_back(*value);
  }
  return in_place(std::move(stored), contents_of_doubles(std::move(numbers)));
}

}  // namespace

bool is_libsvm(std::string_view head) {
  while (!head.empty()) {
    const size_t end = std::min(head.find_first_of("\r\n"), head.size());
    std::string_view line = without_comment(head.substr(0, end));
    head.remove_prefix(std::min(end + 1, head.size()));
    const std::string_view label = take_token(line);
    if (const std::string_view token = take_token(line); !token.empty()) {
      // "2020-01-31 12:30" is a time.
      const bool is_date =
          label.find_first_of("-/", 1) != std::string_view::npos && !looks_like_number(label);
      return !is_date && (token.starts_with("qid:") || parse_entry(token));
    }
  }
  return false;
}

std::unique_ptr<Source> open_libsvm(ByteStream stream) {
  LineReader lines(std::move(stream));
  const auto matrix = std::make_shared<SparseMatrix>();
  std::vector<std::string> labels;
  while (const std::optional<std::string_view> whole = lines.next()) {
    if (std::string_view line = without_comment(*whole); !line.empty()) {
      const std::string_view label = take_token(line);
      lines.check_encoding(label, lines.number());
      labels.push_back(lines.decode(label));
      add_entries(line, lines, *matrix);
    }
  }
  const std::uint32_t base = std::ranges::count(matrix->indices, 0) > 0 ? 0 : 1;
  matrix->columns = 1;
  for (std::uint32_t& index : matrix->indices) {
    index -= base;
    matrix->columns = std::max<size_t>(matrix->columns, index + 1);
  }
  std::vector<MemoryArray> arrays;
  arrays.push_back(in_place({"x", {matrix->rows, matrix->columns}}, {.sparse = matrix}));
  arrays.push_back(label_array(std::move(labels)));
  std::unique_ptr<Source> source =
      open_memory_arrays(lines.name(), "LIBSVM", std::move(arrays), {.samples = Samples::rows},
                         static_cast<int>(base));
  lines.warn_of_encoding(*source);
  return source;
}

}  // namespace mlptrain
