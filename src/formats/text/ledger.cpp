#include "formats/text/ledger.hpp"

#include <fmt/format.h>

#include "formats/text/cells.hpp"
#include "formats/text/header.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

constexpr const char* remedy_for_two_tables =
    "Choose one with data.header_line, data.first_line and data.last_line.";

// Only the first stretches are kept, so that a file of any size takes the same memory.
void note_line(std::vector<Range>& lines, size_t line) {
  constexpr size_t most_stretches = 100;
  if (!lines.empty() && lines.back().end == line) {
    ++lines.back().end;
  } else if (lines.size() < most_stretches) {
    lines.push_back({line, line + 1});
  }
}

}  // namespace

void Ledger::resume(size_t line) {
  if (rows_ == 1) {
    use_.rows.begin = line;
  } else {
    for (const Range lines : pending_) {
      for (size_t stray = lines.begin; stray < lines.end; ++stray) {
        note_line(strays_, stray);
      }
    }
  }
  pending_.clear();
  is_interrupted_ = false;
}

void Ledger::skip_quietly(size_t line) {
  note_line(use_.unused, line);
  ++use_.unused_count;
}

void Ledger::skip(const TextRecord& record) {
  skip_quietly(record.line);
  is_interrupted_ = true;
  note_line(pending_, record.line);
  if (rows_ == 0 && counts_.empty() && is_count_line(record.text, SIZE_MAX)) {
    counts_.push_back(record);
  } else if (is_mostly_numbers(record.text)) {
    note_line(numeric_, record.line);
    stretch_ = {stretch_.end == record.line ? stretch_.begin : record.line, record.line + 1};
    longest_ = stretch_.size() > longest_.size() ? stretch_ : longest_;
  }
}

void Ledger::skip_with_warning(const TextRecord& record) {
  skip_quietly(record.line);
  is_interrupted_ = true;
  note_line(numeric_, record.line);
}

void Ledger::close(Source& source, bool has_chosen) const {
  constexpr size_t fewest_rows = 3;
  if (!has_chosen && longest_.size() >= fewest_rows && 4 * longest_.size() >= rows_) {
    const auto [upper, lower] = std::ranges::minmax(use_.rows, longest_, {}, &Range::begin);
    throw InputError(source.name(),
                     fmt::format("it has two tables, on {} and on {}", describe_lines({&upper, 1}),
                                 describe_lines({&lower, 1})),
                     remedy_for_two_tables);
  }
  if (!numeric_.empty() && !has_chosen) {
    source.warn(
        source.name(),
        fmt::format("left out {}, with numbers or cells that make no row of the table on {}.",
                    describe_lines(numeric_), describe_lines({&use_.rows, 1})));
  }
  if (!strays_.empty()) {
    source.warn(
        source.name(),
        fmt::format("left out {}, as text between rows. The rows on both sides count as one "
                    "table.",
                    describe_lines(strays_)));
  }
  for (const TextRecord& count : counts_) {
    if (split_loosely(count.text)[0] != std::to_string(rows_) && !has_chosen) {
      source.warn(
          fmt::format("{}:{}", source.name(), count.line),
          fmt::format("left out this number, which is not the count of the {} rows.", rows_));
    }
  }
}

void Ledger::refuse_other(const std::string& file, size_t line) const {
  throw InputError(fmt::format("{}:{}", file, line),
                   fmt::format("another table starts here, after the one on {}",
                               describe_lines({&use_.rows, 1})),
                   remedy_for_two_tables);
}

}  // namespace mlptrain
