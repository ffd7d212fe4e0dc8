#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/range.hpp"

struct gzFile_s;

namespace mlptrain {

/// Throws an `InputError` for a decompression bomb: over 256 MB and over 400 times the packed size.
void check_zip_bomb(const std::string& file, double packed_bytes, double unpacked_bytes);
/// Throws an `InputError` if `bytes` of the file do not fit in memory.
void check_room(const std::string& file, double bytes);

/// A file's bytes from front to back, unpacked if it is gzipped. It never seeks, so pipes work.
class ByteStream {
 public:
  explicit ByteStream(const std::filesystem::path& path);
  /// Of bytes that are in memory already.
  ByteStream(std::string name, std::string bytes);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_gzipped() const;
  /// The first 4,096 bytes, to tell the format by. `read` still starts with them.
  [[nodiscard]] std::string_view head() const {
    return std::string_view(head_).substr(0, head_bytes);
  }

  /// Fills `bytes` unless the file ends first, and returns the count.
  size_t read(std::span<char> bytes);
  /// All that is left. Refuses what memory cannot hold.
  std::string read_all();

 private:
  static constexpr size_t head_bytes = 4096;

  size_t read_file(std::span<char> bytes);

  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string head_;
  size_t head_taken_ = 0;
  double unpacked_bytes_ = 0;
};

}  // namespace mlptrain
