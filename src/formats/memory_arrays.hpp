#pragma once

#include <functional>
#include <memory>
#include "data/grid.hpp"
#include "data/schema.hpp"
#include "formats/dtype.hpp"

namespace mlptrain {

/// An array's values: dense `bytes`, or `sparse`.
struct ArrayData {
  std::shared_ptr<const char> bytes;
  Dtype element{};
  bool is_column_major = false;
  std::shared_ptr<const SparseMatrix> sparse;
};

ArrayData contents_of_doubles(std::vector<double> values, bool is_column_major = false);

struct MemoryArray {
  StoredArray stored;
  std::function<ArrayData()> fetch;  ///< Called once, when its numbers are first needed.
};

/// An array whose numbers are there already.
inline MemoryArray in_place(StoredArray stored, ArrayData contents) {
  return {std::move(stored), [contents = std::move(contents)] { return contents; }};
}

/// For the formats that are read whole. `first_index` is that of a LIBSVM file.
std::unique_ptr<Source> open_memory_arrays(std::string name, std::string format,
                                           std::vector<MemoryArray> arrays,
                                           const ReadOptions& options, int first_index = -1);

/// Opens a matrix with one sample to a row. The values must outlive what it opens.
OpenSource array_opener(const char* name, const double* values, size_t rows, size_t columns);

/// Throws an `InputError` unless every index lies within the matrix.
void check_sparse(const SparseMatrix& matrix, const std::string& file);

}  // namespace mlptrain
