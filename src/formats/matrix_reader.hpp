#pragma once

#include <span>
#include <string>
#include <vector>
#include "data/read_options.hpp"
#include "data/source.hpp"

namespace mlptrain {

/// The one matrix, or stack of them, that a data file holds: all the columns of a table, or an
/// array.
class MatrixReader {
 public:
  /// With no `array` named, it takes the only one that has several rows and columns. `options` are
  /// those that the source was opened with.
  MatrixReader(Source& source, const std::string& array, const ReadOptions& options);

  /// At least two sizes, and none is zero. The first counts the rows that `read` gives.
  [[nodiscard]] const std::vector<size_t>& shape() const { return shape_; }
  [[nodiscard]] bool is_float32() const { return is_float32_; }
  /// All of the matrix if the file stores it sparse, and else null.
  [[nodiscard]] const SparseMatrix* sparse() const { return sparse_; }

  /// Throws an `InputError` unless this process can hold that many bytes for the matrix.
  void require_memory(double bytes) const;

  /// Fills `values` with the next rows. Refuses any value that is not a finite number.
  template <class T>
  void read(std::span<T> values);

 private:
  void choose_columns();
  void choose_array(const std::string& name);
  size_t hold_all();
  void transpose_back(size_t rows);
  size_t read_checked(Block block);
  [[noreturn]] void refuse(const std::string& place, size_t column, double value) const;

  Source& source_;
  std::vector<ColumnSlice> picks_;
  std::vector<size_t> shape_;
  size_t width_ = 0;
  bool is_float32_ = true;
  const SparseMatrix* sparse_ = nullptr;
  std::vector<double> held_;  // Every row, if they had to be counted or turned.
  size_t next_ = 0;           // In `held_`.
};

}  // namespace mlptrain
