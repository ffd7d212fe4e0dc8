#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/source.hpp"
#include "formats/output_file.hpp"

namespace mlptrain::hdf5 {

/// An HDF5 file of arrays that may be larger than memory. It appears, whole, at `commit`.
///
/// The values wait in nameless files beside it. The library then writes only the structure, which
/// is read back, and we fill in the values with calls that report their failures.
class ArrayFile {
 public:
  explicit ArrayFile(const std::filesystem::path& path) : path_(path), file_(path) {}

  /// Returns the index for `append`. An array is float32 if that loses nothing, and else float64.
  size_t add_array(const std::string& name, size_t width);
  void add_texts(const std::string& name, std::vector<std::string> texts);

  void append(size_t array, Block block);
  void commit();

 private:
  struct Array {
    std::string name;
    size_t width;
    std::unique_ptr<Descriptor> spool;
    size_t rows = 0;
    bool is_narrow = true;
  };

  /// Returns where each array's values go.
  [[nodiscard]] std::vector<size_t> write_structure() const;
  void write_values(const Array& array, size_t offset) const;

  std::filesystem::path path_;
  AtomicFile file_;
  std::vector<Array> arrays_;
  std::vector<std::pair<std::string, std::vector<std::string>>> texts_;
};

}  // namespace mlptrain::hdf5
