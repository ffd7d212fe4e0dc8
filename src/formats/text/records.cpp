#include "formats/text/records.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/text/cells.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

bool is_comment(std::string_view record) {
  record = trim(record);
  return (record.starts_with('#') && !record.starts_with("#N/A")) || record.starts_with('%') ||
         record.starts_with("! ") || record.starts_with("// ");
}

RecordReader::RecordReader(ByteStream stream, const std::string& encoding, size_t last_line)
    : lines_(std::move(stream), encoding), last_line_(last_line > 0 ? last_line : SIZE_MAX) {}

std::string RecordReader::at_line(size_t line) const {
  return fmt::format("{}:{}", lines_.name(), line);
}

std::optional<std::string_view> RecordReader::first_usable(std::optional<std::string_view> line) {
  while (line && (trim(*line).empty() || *line == "\x1A")) {  // DOS ends a file with Ctrl-Z.
    line = lines_.next();
  }
  if (line && lines_.number() > last_line_) {
    stopped_at_ = lines_.number();
    return std::nullopt;
  }
  return line;
}

void RecordReader::complete(std::string_view line, TextRecord& record) {
  // A quote that stays open for longer was never meant to be one.
  constexpr size_t most_lines_in_cell = 100;
  record.line = lines_.number();
  record.text = line;
  for (bool open = ends_in_quotes(line, false) && !is_comment(line); open;) {
    const std::optional<std::string_view> more = lines_.next();
    if (!more || lines_.number() > record.line + most_lines_in_cell ||
        record.text.size() > LineReader::longest) {
      throw InputError(at_line(record.line), "a quote opens here and is never closed",
                       "Close it, or remove it. If it is above the table, set data.header_line.");
    }
    record.text.append(" ").append(*more);
    open = ends_in_quotes(*more, true);
  }
}

bool RecordReader::read_ahead(std::vector<TextRecord>& records, size_t count, size_t bytes) {
  constexpr size_t fewest = 4;
  size_t taken = 0;
  std::ranges::for_each(records, [&](const TextRecord& record) { taken += record.text.size(); });
  while (records.size() < count && (taken < bytes || records.size() < fewest)) {
    const std::optional<std::string_view> line = next_line();
    if (!line) {
      return false;
    }
    complete(*line, records.emplace_back());
    taken += records.back().text.size();
  }
  return true;
}

}  // namespace mlptrain
