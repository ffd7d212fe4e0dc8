#include "formats/numpy/zip.hpp"

#include <zlib.h>
#include <algorithm>
#include <cstring>
#include "base/checksum.hpp"
#include "formats/byte_stream.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

constexpr size_t in_zip64 = 0xFFFFFFFF;  // stands for a number that is kept in an extra field

// Whether the packed bytes unpack to exactly the size of `result`.
bool inflate_into(std::string_view packed, std::string& result) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  int status = Z_OK;
  while (status == Z_OK) {  // Its counts have 32 bits.
    stream.avail_in =
        static_cast<uInt>(std::min<size_t>(1U << 30, packed.size() - stream.total_in));
    stream.avail_out =
        static_cast<uInt>(std::min<size_t>(1U << 30, result.size() - stream.total_out));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const bool is_whole = status == Z_STREAM_END && stream.total_out == result.size();
  inflateEnd(&stream);
  return is_whole;
}

}  // namespace

Zip::Zip(std::string file, std::string bytes) : file_(std::move(file)), bytes_(std::move(bytes)) {
  const size_t end = bytes_.rfind("PK\x05\x06");
  if (end == std::string::npos) {
    fail();
  }
  size_t count = number(end + 10, 2);
  size_t at = number(end + 16, 4);
  if (end >= 20 && slice(end - 20, 4) == "PK\x06\x07") {
    const size_t end64 = number(end - 12, 8);
    if (slice(end64, 4) != "PK\x06\x06") {
      fail();
    }
    count = number(end64 + 32, 8);
    at = number(end64 + 48, 8);
  }
  double unpacked = 0;
  while (entries_.size() < count) {
    at = read_entry(at);
    unpacked += static_cast<double>(entries_.back().size);
  }
  check_unpacking(file_, static_cast<double>(bytes_.size()), unpacked);
}

// Returns where the next one starts.
size_t Zip::read_entry(size_t at) {
  if (slice(at, 4) != "PK\x01\x02") {
    fail();
  }
  Entry entry{std::string(slice(at + 46, number(at + 28, 2))),
              number(at + 10, 2),
              number(at + 16, 4),
              number(at + 24, 4),
              number(at + 20, 4),
              number(at + 42, 4)};
  const size_t extras = at + 46 + entry.name.size();
  const size_t extras_end = extras + number(at + 30, 2);
  for (size_t extra = extras; extra < extras_end; extra += 4 + number(extra + 2, 2)) {
    size_t next = extra + 4;
    for (size_t* value : {&entry.size, &entry.packed_size, &entry.header_at}) {
      if (number(extra, 2) == 1 && *value == in_zip64) {
        *value = number(next, 8);
        next += 8;
      }
    }
  }
  entries_.push_back(entry);
  return extras_end + number(at + 32, 2);
}

std::string Zip::unpack(const Entry& entry) const {
  constexpr size_t stored = 0;
  constexpr size_t deflated = 8;
  constexpr size_t best_ratio = 1040;
  const size_t at = entry.header_at;
  if (slice(at, 4) != "PK\x03\x04") {
    fail();
  }
  const std::string_view packed =
      slice(at + 30 + number(at + 26, 2) + number(at + 28, 2), entry.packed_size);
  if (entry.method != stored && entry.method != deflated) {
    throw InputError(file_, "it is compressed by an unusual method", "Save it with numpy.savez.");
  }
  if (entry.size / best_ratio > packed.size()) {
    fail();
  }
  check_room(file_, static_cast<double>(entry.size));
  std::string result = entry.method == stored ? std::string(packed) : std::string(entry.size, '\0');
  if (entry.method == deflated && !inflate_into(packed, result)) {
    fail();
  }
  Checksum checksum;
  checksum.add(result);
  if (checksum.value() != entry.crc) {
    fail();
  }
  return result;
}

std::string_view Zip::slice(size_t at, size_t size) const {
  if (at > bytes_.size() || size > bytes_.size() - at) {
    fail();
  }
  return std::string_view(bytes_).substr(at, size);
}

size_t Zip::number(size_t at, size_t size) const {
  size_t value = 0;
  std::memcpy(&value, slice(at, size).data(), size);
  return value;
}

void Zip::fail() const {
  throw InputError(file_, "this ZIP archive is cut short or damaged", "Copy the file again.");
}

}  // namespace mlptrain
