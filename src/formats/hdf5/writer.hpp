#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/checksum.hpp"
#include "base/range.hpp"
#include "formats/hdf5/handle.hpp"

namespace mlptrain::hdf5 {

/// Texts as a dataset holds them.
struct FixedTexts {
  explicit FixedTexts(std::span<const std::string> texts);

  Handle type;
  std::string bytes;
};

/// Builds an HDF5 file in memory. The library never syncs, and can report a failed write as done,
/// so it does not get to touch the disk. It has the format of HDF5 1.8, which MATLAB before R2021b
/// needs. Every dataset, and all the structure but the index of its chunks, carries HDF5's
/// checksums.
class Writer {
 public:
  Writer();

  /// Of all that was written, in order.
  [[nodiscard]] std::uint32_t checksum() const { return checksum_.value(); }

  /// From now on, this comes before the name of every dataset and attribute.
  void set_prefix(std::string prefix) { prefix_ = std::move(prefix); }

  /// Groups on the way to `path` are made as needed. Without `dimensions` it is a plain list.
  template <class T>
  void write(const std::string& path, std::span<const T> values,
             const std::vector<size_t>& dimensions = {}) {
    write_dataset(prefix_ + path, native_type<T>(),
                  dimensions.empty() ? std::vector{values.size()} : dimensions, values.data());
    checksum_.add(values);
  }
  void write_texts(const std::string& path, std::span<const std::string> texts);

  template <class T>
  void attribute(const char* name, T value) {
    write_attribute(name, native_type<T>(), &value);
    checksum_.add(std::span(&value, 1));
  }
  void text_attribute(const char* name, const std::string& text);

  /// The bytes of the file.
  std::string finish() &&;

 private:
  void write_dataset(const std::string& path, hid_t type, const std::vector<size_t>& dimensions,
                     const void* values);
  void write_attribute(const char* name, hid_t type, const void* value);

  ErrorSilencer silence_;
  std::string image_;
  std::string prefix_;
  Handle file_;
  Checksum checksum_;
};

}  // namespace mlptrain::hdf5
