#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>
#include "base/range.hpp"
#include "formats/output_file.hpp"

namespace mlptrain::hdf5 {

struct ArrayLayout {
  std::string name;
  std::vector<size_t> shape;
  bool is_float32;  ///< Else float64.
};

using NamedTexts = std::vector<std::pair<std::string, std::vector<std::string>>>;

/// An HDF5 file of arrays whose sizes are known before their values. It appears, whole, at
/// `commit`.
///
/// The library writes only the structure, which is read back, and we fill in the values with calls
/// that report their failures.
class PreallocatedFile {
 public:
  explicit PreallocatedFile(const std::filesystem::path& path) : path_(path), file_(path) {}

  /// Comes once, before any values.
  void lay_out(const std::vector<ArrayLayout>& arrays, const NamedTexts& texts = {});
  /// Adds the next values, in C order, to the array at this index in the layout.
  void append(size_t array, std::span<const std::byte> values);
  void commit();

 private:
  std::filesystem::path path_;
  AtomicFile file_;
  std::vector<size_t> offsets_;  // Where each array's next values go.
};

}  // namespace mlptrain::hdf5
