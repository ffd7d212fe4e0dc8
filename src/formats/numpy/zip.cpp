#include "formats/numpy/zip.hpp"

#include <zip.h>
#include "formats/byte_stream.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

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
    entries_.push_back({entry.name, entry.index, entry.size});
    unpacked += static_cast<double>(entry.size);
  }
  check_compression_ratio(file_, static_cast<double>(bytes.size()), unpacked);
}

std::string ZipArchive::unpack(const Entry& entry) const {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
  if (!member) {
    throw InputError(file_,
                     std::string("it cannot be unpacked (") + zip_strerror(archive_.get()) + ")",
                     "Copy the file again, or save it with numpy.savez.");
  }
  check_room(file_, static_cast<double>(entry.size));
  // One byte more, because libzip checks the CRC only when a read meets the end.
  std::string result(entry.size + 1, '\0');
  size_t filled = 0;
  zip_int64_t count = 1;
  for (; count > 0 && filled < result.size(); filled += count) {
    // In pieces that are still in the cache for the CRC.
    count =
        zip_fread(member.get(), &result[filled], std::min<size_t>(result.size() - filled, 1 << 18));
  }
  if (count != 0 || filled != entry.size) {
    fail();
  }
  result.pop_back();
  return result;
}

void ZipArchive::fail() const {
  throw InputError(file_, "this ZIP archive is cut short or damaged", "Copy the file again.");
}

}  // namespace mlptrain
