#include "formats/numpy/zip.hpp"

#include <zip.h>
#include <zlib.h>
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

[[noreturn]] void refuse_archive(const std::string& file) {
  throw InputError(file, "this ZIP archive is cut short or damaged", "Copy the file again.");
}

std::string read_member(const std::string& file, zip_t* archive, const zip_stat_t& entry) {
  if (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE) {
    throw InputError(file, "it is compressed by an unusual method", "Save it with numpy.savez.");
  }
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> member(
      zip_fopen_index(archive, entry.index, ZIP_FL_COMPRESSED), zip_fclose);
  check_room(file, static_cast<double>(entry.size));
  std::string bytes(entry.size, '\0');
  if (!member ||
      !(entry.comp_method == ZIP_CM_DEFLATE
            ? inflate_into(member.get(), bytes)
            : std::cmp_equal(zip_fread(member.get(), bytes.data(), entry.size), entry.size)) ||
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != entry.crc) {
    refuse_archive(file);
  }
  return bytes;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> unzip(const std::string& file,
                                                       std::string_view bytes,
                                                       std::string_view suffix) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);
    refuse_archive(file);
  }
  std::vector<std::pair<std::string, std::string>> members;
  double unpacked = 0;
  for (zip_stat_t entry;
       zip_stat_index(archive.get(), members.size(), ZIP_FL_ENC_RAW, &entry) == 0;) {
    unpacked += static_cast<double>(entry.size);
    check_zip_bomb(file, static_cast<double>(bytes.size()), unpacked);
    const bool is_wanted = std::string_view(entry.name).ends_with(suffix);
    members.emplace_back(entry.name, is_wanted ? read_member(file, archive.get(), entry) : "");
  }
  return members;
}

}  // namespace mlptrain
