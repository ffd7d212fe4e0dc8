#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "data/source.hpp"
#include "formats/hdf5/sized_file.hpp"

namespace mlptrain::hdf5 {

/// An HDF5 file of arrays that may be larger than memory. It appears, whole, at `commit`.
///
/// Values are spooled to unlinked temporary files beside it until the row count is known.
class ArrayFile {
 public:
  explicit ArrayFile(const std::filesystem::path& path) : path_(path), file_(path) {}

  /// Returns the index for `append`. An array is float32 if that loses nothing, and else float64.
  size_t add_array(const std::string& name, size_t width);
  void append(size_t array, Block block);
  void commit(const NamedTexts& texts);

 private:
  struct Array {
    std::string name;
    size_t width;
    std::unique_ptr<FileDescriptor> spool;
    size_t rows = 0;
    bool is_narrow = true;
  };

  void write_values(size_t index);

  std::filesystem::path path_;
  PreallocatedFile file_;
  std::vector<Array> arrays_;
};

}  // namespace mlptrain::hdf5
