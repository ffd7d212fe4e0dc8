#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/checksum.hpp"
#include "base/range.hpp"
#include "formats/hdf5/handle.hpp"

namespace mlptrain::hdf5 {

/// An HDF5 file, open for reading. Every failure is an `InputError` that names it. All that is read
/// whole goes into a checksum, which equals a `Writer`'s if they went in the same order.
class Reader {
 public:
  explicit Reader(const std::filesystem::path& path);
  /// Of a file's bytes.
  Reader(std::string_view image, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint32_t checksum() const { return checksum_.value(); }

  /// From now on, this comes before the name of every dataset and of the root's attributes.
  void set_prefix(std::string prefix) { prefix_ = std::move(prefix); }

  [[nodiscard]] bool has(const std::string& path) const;
  [[nodiscard]] bool has_attribute(const char* name) const;
  /// The paths of all objects, without the leading slash, in alphabetical order.
  [[nodiscard]] std::vector<std::string> paths() const;
  /// Those of the arrays of numbers.
  [[nodiscard]] std::vector<std::string> numeric_arrays() const;
  [[nodiscard]] bool holds_records(const std::string& path) const;
  /// A list of texts as any tool writes it. None for anything else, or for one over 256 MB.
  [[nodiscard]] std::vector<std::string> any_texts(const std::string& path) const;
  [[nodiscard]] std::vector<size_t> dimensions(const std::string& path) const;
  [[nodiscard]] Handle open(const std::string& path) const;

  /// The dataset must have exactly as many elements.
  template <class T>
  void read(const std::string& path, std::span<T> values) {
    read_whole(path, native_type<T>(), values.size(), values.data());
    checksum_.add(values);
  }
  /// All of a dataset of any shape, if memory can hold it.
  std::vector<double> read_doubles(const std::string& path);
  std::vector<std::string> read_texts(const std::string& path);

  template <class T>
  T attribute(const char* name) {
    T value{};
    read_attribute(name, native_type<T>(), &value);
    checksum_.add(std::span(&value, 1));
    return value;
  }
  std::string text_attribute(const char* name);
  /// That of a dataset, or an empty text. It does not count for the checksum.
  [[nodiscard]] std::string text_attribute_of(const std::string& path, const char* name) const;

  /// A range on each axis of an open array, converted.
  template <class T>
  void read_box(const Handle& dataset, const std::string& path, std::span<const Range> box,
                T* values) const {
    read_box_as(native_type<T>(), dataset, path, box, values);
  }
  void read_box_as(hid_t type, const Handle& dataset, const std::string& path,
                   std::span<const Range> box, void* values) const;

  /// What an external link or a virtual dataset needs and lacks, in words, or an empty text.
  [[nodiscard]] std::string missing_source(const std::string& path) const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  void read_whole(const std::string& path, hid_t type, size_t count, void* values) const;
  void read_attribute(const char* name, hid_t type, void* value) const;

  ErrorSilencer silence_;
  std::filesystem::path path_;
  std::string name_;
  std::string prefix_;
  Handle file_;
  Checksum checksum_;
};

/// Strings of a type with a fixed or a variable length. `read(values)` fills HDF5's buffer for
/// them.
std::vector<std::string> read_strings(const Handle& type, size_t count,
                                      const std::function<void(void*)>& read);

/// Whether float32 holds every value of the dataset's type exactly.
bool fits_float32(const Handle& dataset);
bool is_float32(const Handle& dataset);

}  // namespace mlptrain::hdf5
