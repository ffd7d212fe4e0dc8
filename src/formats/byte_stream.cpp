#include "formats/byte_stream.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

void check_zip_bomb(const std::string& file, double packed_bytes, double unpacked_bytes) {
  constexpr double free_bytes = 256e6;
  constexpr double most_growth = 400;
  if (unpacked_bytes > free_bytes && unpacked_bytes > most_growth * packed_bytes) {
    throw InputError(file,
                     fmt::format("it unpacks to over {}, and over {} times its size",
                                 format_bytes(free_bytes), most_growth),
                     "If it does hold that much data, save it without compression.");
  }
}

void check_room(const std::string& file, double bytes) {
  constexpr double always_there = 16e6;
  if (bytes > always_there && bytes > usable_memory()) {
    throw InputError(file,
                     fmt::format("it needs {} of memory, and {} is free", format_bytes(bytes),
                                 format_bytes(usable_memory())),
                     "Save it as HDF5 or NetCDF, which are read in parts.");
  }
}

ByteStream::ByteStream(const std::filesystem::path& path)
    : name_(shown(path)), file_(nullptr, gzclose), head_(head_bytes, '\0') {
  require_file(path);
  file_.reset(gzopen(path.c_str(), "rb"));
  if (!file_) {
    throw InputError(name_, fmt::format("it cannot be opened ({})", std::strerror(errno)),
                     "Check its permissions.");
  }
  gzbuffer(file_.get(), 1U << 17);
  head_.resize(read_file(head_));
}

ByteStream::ByteStream(std::string name, std::string bytes)
    : name_(std::move(name)), file_(nullptr, gzclose), head_(std::move(bytes)) {}

bool ByteStream::is_gzipped() const {
  return file_ && gzdirect(file_.get()) == 0;
}

size_t ByteStream::read(std::span<char> bytes) {
  const size_t from_head = head_.copy(bytes.data(), bytes.size(), head_taken_);
  head_taken_ += from_head;
  return from_head + (file_ ? read_file(bytes.subspan(from_head)) : 0);
}

std::string ByteStream::read_all() {
  std::error_code error;
  const size_t size = is_gzipped() ? 0 : std::filesystem::file_size(name_, error);
  std::string bytes;
  size_t count = 0;
  for (size_t room = (error ? 0 : size) + 4096; count == bytes.size(); room = 2 * count) {
    check_room(name_, static_cast<double>(room));
    bytes.resize(room);
    count += read(std::span(bytes).subspan(count));
  }
  bytes.resize(count);
  return bytes;
}

size_t ByteStream::read_file(std::span<char> bytes) {
  const size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_ERRNO) {
    throw InputError(name_, fmt::format("it cannot be read ({})", std::strerror(errno)),
                     "Check the disk that it is on.");
  }
  if (code != Z_OK) {
    throw InputError(name_, "its gzip data is cut short or damaged", "Copy the file again.");
  }
  unpacked_bytes_ += static_cast<double>(count);
  if (const z_off_t packed = is_gzipped() ? gzoffset(file_.get()) : -1;
      packed > 0) {  // Not of a pipe.
    check_zip_bomb(name_, static_cast<double>(packed), unpacked_bytes_);
  }
  return count;
}

}  // namespace mlptrain
