#include "formats/text/lines.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr size_t chunk_bytes = size_t{1} << 18;

// Where the last ASCII byte ends. No character straddles that point.
size_t after_last_ascii(std::string_view text) {
  return text.rend() -
         std::find_if(text.rbegin(), text.rend(), [](char byte) { return (byte & 0x80) == 0; });
}

}  // namespace

LineReader::LineReader(ByteStream stream, const std::string& encoding)
    : stream_(std::move(stream)) {
  const std::string_view head = stream_.head();
  if (encoding != "auto") {
    if (!is_known_encoding(encoding)) {
      throw SettingError("data.encoding", fmt::format("iconv does not know {}", quote(encoding)),
                         R"(Give a name from iconv --list, such as "shift_jis".)");
    }
    bulk_encoding_ = encoding;
  } else if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    bulk_encoding_ = head.front() == '\xFF' ? "UTF-16LE" : "UTF-16BE";
  }
  if (!bulk_encoding_.empty()) {
    bulk_.emplace(bulk_encoding_);
  }
  refill();
  if (std::string_view(text_).substr(0, head.size()).find('\0') != std::string_view::npos) {
    throw InputError(name(), "this is not a text file",
                     "Check that it is the right file. UTF-16 must start with a byte-order mark.");
  }
  start_ = text_.starts_with(utf8_mark) ? utf8_mark.size() : 0;
}

std::optional<std::string_view> LineReader::next() {
  const auto find = [&](char letter, size_t& from) {
    from = std::min(text_.find(letter, std::max(from, start_)), text_.size());
    return from;
  };
  size_t end = 0;
  do {  // One byte more than the line, to see whether a line feed follows a carriage return.
    end = std::min(find('\r', next_return_), find('\n', next_feed_));
    if (end - start_ > longest) {
      throw InputError(fmt::format("{}:{}", name(), number_ + 1),
                       fmt::format("the line is longer than {}", format_bytes(longest)),
                       "Put one sample on each line.");
    }
  } while (end + 1 >= text_.size() && refill());

  if (start_ == text_.size()) {
    return std::nullopt;
  }
  const std::string_view line = std::string_view(text_).substr(start_, end - start_);
  start_ = std::min(text_.size(), end + (text_[end] == '\r' && text_[end + 1] == '\n' ? 2 : 1));
  ++number_;
  return line;
}

std::string LineReader::decode(std::string_view part) const {
  return decoder_ && !is_ascii(part) ? (*decoder_)(part) : std::string(part);
}

void LineReader::check_encoding(std::string_view part, size_t line) {
  if (invalid_line_ == 0 && !is_ascii(part) &&
      std::ranges::count(decode(part), '?') > std::ranges::count(part, '?')) {
    invalid_line_ = line;
  }
}

void LineReader::warn_of_encoding(Source& source) {
  if (std::exchange(has_warned_, true)) {
    return;
  }
  if (invalid_line_ > 0) {
    source.warn(
        fmt::format("{}:{}", name(), invalid_line_),
        fmt::format(
            "the file is read as {}, but this line has bytes that are invalid in it. They read as "
            "'?', which can merge two categories. Save the file in one encoding, such as UTF-8, "
            "or name its own in data.encoding.",
            encoding_));
  } else if (bulk_ && bulk_->has_replaced()) {
    source.warn(name(), fmt::format("it has bytes that are invalid in {}, which read as '?'. Check "
                                    "data.encoding.",
                                    quote(bulk_encoding_)));
  } else if (encoding_ == "Windows-1252") {
    source.warn(name(),
                "it is not UTF-8, so it is read as Windows-1252. If its letters look wrong, "
                "set data.encoding.");
  }
}

bool LineReader::refill() {
  chunk_.resize(chunk_bytes);
  const size_t count = stream_.read(std::span(chunk_).subspan(carried_));
  const std::string_view chunk(chunk_.data(), carried_ + count);
  size_t unjudged = decoder_ ? 0 : after_last_ascii(text_);
  if (count > 0) {
    text_.erase(0, start_);
    for (size_t* offset : {&next_return_, &next_feed_, &unjudged}) {
      *offset -= std::min(*offset, start_);
    }
    start_ = 0;
    if (bulk_) {
      carried_ = bulk_->append(chunk, text_);
      chunk_.erase(0, chunk.size() - carried_);
    } else {
      text_ += chunk;
    }
  }
  if (!decoder_) {
    const size_t end = chunk.size() < chunk_bytes ? text_.size() : after_last_ascii(text_);
    const std::string_view fresh =
        std::string_view(text_).substr(0, end).substr(std::min(unjudged, end));
    if (!is_ascii(fresh)) {
      encoding_ = fresh.starts_with(utf8_mark) ? "UTF-8" : unmarked_encoding(fresh);
      decoder_.emplace(encoding_);
    }
  }
  return count > 0;
}

}  // namespace mlptrain
