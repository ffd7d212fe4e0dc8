#pragma once

#include "formats/memory_arrays.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

/// The array is sound, but holds Python objects, dates, nested records or complex numbers.
struct NpyTypeError : InputError {
  using InputError::InputError;
};

struct NpyContents {
  std::vector<MemoryArray> arrays;    ///< One or, of a list of records, one for each field.
  std::vector<std::string> left_out;  ///< The fields of another type.
};

/// What the bytes of an NPY file hold. Errors speak of `place`.
NpyContents parse_npy(const std::string& name, std::string bytes, const std::string& place);

/// What comes before the values of a float64 matrix. Its length is always the same.
std::string npy_header(size_t rows, size_t columns);

}  // namespace mlptrain
