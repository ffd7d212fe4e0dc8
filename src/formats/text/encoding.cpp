#include "formats/text/encoding.hpp"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <numeric>

#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

std::shared_ptr<void> open_iconv(std::string_view from, const char* to) {
  iconv_t converter = iconv_open(to, std::string(from).c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw RunError("iconv", "it cannot convert " + std::string(from) + " to " + to,
                   "Install the C library's gconv modules.");
  }
  return {converter, iconv_close};
}

// Consumes `bytes` as far as they are valid. Returns 0 or iconv's errno.
int run_iconv(void* converter, std::string_view& bytes, std::string& text) {
  size_t left = bytes.size();
  size_t room = 3 * left;  // The most is for Windows-1252's euro sign.
  const auto buffer = std::make_unique_for_overwrite<char[]>(room);
  char* in = const_cast<char*>(bytes.data());
  char* out = buffer.get();
  const int error =
      iconv(static_cast<iconv_t>(converter), &in, &left, &out, &room) == SIZE_MAX ? errno : 0;
  text.append(buffer.get(), out);
  bytes = {in, left};
  return error;
}

}  // namespace

bool is_known_encoding(const std::string& name) {
  iconv_t converter = iconv_open("UTF-8", name.c_str());
  return reinterpret_cast<std::intptr_t>(converter) != -1 && iconv_close(converter) == 0;
}

Decoder::Decoder(std::string_view encoding) : iconv_(open_iconv(encoding, "UTF-8")) {
  const std::string name = lower_case(encoding);
  unit_bytes_ = name.starts_with("utf-32") ? 4 : 1 + name.starts_with("utf-16");
}

size_t Decoder::append(std::string_view bytes, std::string& text) const {
  while (!bytes.empty() && run_iconv(iconv_.get(), bytes, text) == EILSEQ) {
    text += '?';
    has_replaced_ = true;
    bytes.remove_prefix(std::min(unit_bytes_, bytes.size()));
  }
  return bytes.size();
}

std::string Decoder::operator()(std::string_view bytes) const {
  std::string text;
  return append(bytes, text) == 0 ? text : text + '?';
}

bool is_ascii(std::string_view bytes) {
  const auto join = [](char all, char byte) { return static_cast<char>(all | byte); };
  return (std::accumulate(bytes.begin(), bytes.end(), '\0', join) & 0x80) == 0;
}

std::string_view unmarked_encoding(std::string_view bytes) {
  std::string ignored;  // UTF-16, because from UTF-8 to itself glibc lets 5-byte forms through.
  const bool is_utf8 =
      is_ascii(bytes) || run_iconv(open_iconv("UTF-8", "UTF-16LE").get(), bytes, ignored) == 0;
  return is_utf8 ? "UTF-8" : "Windows-1252";
}

std::string as_utf8(std::string_view bytes) {
  const std::string_view encoding = unmarked_encoding(bytes);
  return encoding == "UTF-8" ? std::string(bytes) : Decoder(encoding)(bytes);
}

std::string as_utf16(std::string_view bytes) {
  std::string units;
  run_iconv(open_iconv(unmarked_encoding(bytes), "UTF-16LE").get(), bytes, units);
  return units;
}

}  // namespace mlptrain
