#include "formats/numpy/zip.hpp"

#include <zip.h>
#include <zlib.h>
#include <utility>
#include "base/checksum.hpp"
#include "formats/byte_stream.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// Whether the member inflates to exactly the size of `result`. libzip would feed zlib 8 KB at a
// time, with which a one-step run on a 48 MB array took 1.14 times as long.
bool inflate_into(zip_file_t* member, std::string& result) {
  std::vector<Bytef> packed(1 << 20);
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      stream.next_in = packed.data();
      stream.avail_in = static_cast<uInt>(
          std::max<zip_int64_t>(0, zip_fread(member, packed.data(), packed.size())));
    }
    stream.avail_out =
        static_cast<uInt>(std::min<size_t>(1U << 30, result.size() - stream.total_out));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  const bool is_whole = status == Z_STREAM_END && stream.total_out == result.size();
  inflateEnd(&stream);
  return is_whole;
}

}  // namespace

ZipArchive::ZipArchive(std::string file, const std::string& bytes)
    : file_(std::move(file)), archive_(nullptr, zip_discard) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  archive_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
  if (!archive_) {
    zip_source_free(source);
    fail();
  }
  double unpacked = 0;
  for (zip_stat_t entry;
       zip_stat_index(archive_.get(), entries_.size(), ZIP_FL_ENC_RAW, &entry) == 0;) {
    entries_.push_back({entry.name, entry.index, entry.size, entry.comp_method, entry.crc});
    unpacked += static_cast<double>(entry.size);
  }
  check_compression_ratio(file_, static_cast<double>(bytes.size()), unpacked);
}

std::string ZipArchive::unpack(const Entry& entry) const {
  if (entry.method != ZIP_CM_STORE && entry.method != ZIP_CM_DEFLATE) {
    throw InputError(file_, "it is compressed by an unusual method", "Save it with numpy.savez.");
  }
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      zip_fopen_index(archive_.get(), entry.index, ZIP_FL_COMPRESSED), zip_fclose);
  check_room(file_, static_cast<double>(entry.size));
  std::string result(entry.size, '\0');
  const bool is_whole =
      member &&
      (entry.method == ZIP_CM_DEFLATE
           ? inflate_into(member.get(), result)
           : std::cmp_equal(zip_fread(member.get(), result.data(), result.size()), result.size()));
  Checksum checksum;
  checksum.add(result);
  if (!is_whole || checksum.value() != entry.crc) {
    fail();
  }
  return result;
}

void ZipArchive::fail() const {
  throw InputError(file_, "this ZIP archive is cut short or damaged", "Copy the file again.");
}

}  // namespace mlptrain
