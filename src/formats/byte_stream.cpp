#include "formats/byte_stream.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "formats/files.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

ByteStream::ByteStream(const std::filesystem::path& path)
    : name_(shown(path)), file_(nullptr, gzclose), head_(4096, '\0') {
  require_file(path);
  file_.reset(gzopen(path.c_str(), "rb"));
  if (!file_) {
    throw InputError(name_, fmt::format("it cannot be opened ({})", std::strerror(errno)),
                     "Check its permissions.");
  }
  gzbuffer(file_.get(), 1U << 17);
  head_.resize(read_file(head_));
}

bool ByteStream::is_gzipped() const {
  return gzdirect(file_.get()) == 0;
}

size_t ByteStream::read(std::span<char> bytes) {
  const size_t from_head = head_.copy(bytes.data(), bytes.size(), head_taken_);
  head_taken_ += from_head;
  return from_head + read_file(bytes.subspan(from_head));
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
  return count;
}

}  // namespace mlptrain
