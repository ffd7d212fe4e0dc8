#pragma once

#include <fmt/format.h>
#include <cmath>
#include <string_view>
#include "linalg/linalg.hpp"
#include "mlptrain/error.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::linalg {

// Each throws an `InputError` unless its condition holds.

inline void require_values(size_t rows, size_t columns) {
  if (rows == 0 || columns == 0) {
    throw InputError("the matrix", fmt::format("it is empty ({} x {})", rows, columns),
                     "Give at least one row and one column.");
  }
}

/// Collective.
inline void require_same_on_all(size_t value, std::string_view what, const Communicator& ranks) {
  const size_t least = ranks.min(value);
  const size_t most = ranks.max(value);
  if (least != most) {
    throw AgreedError<InputError>("the matrix",
                                  fmt::format("the ranks give from {} to {} {}", least, most, what),
                                  "Give the same number on each.");
  }
}

template <class T>
void require_shape(View<T> matrix, std::string_view name, size_t rows, size_t columns) {
  if (matrix.rows != rows || matrix.columns != columns || matrix.stride < columns) {
    throw InputError(std::string(name),
                     fmt::format("it is {} x {}, with a stride of {}", matrix.rows, matrix.columns,
                                 matrix.stride),
                     fmt::format("Make it {} x {}, with no less a stride.", rows, columns));
  }
}

inline void require_threads(size_t threads) {
  if (threads == 0) {
    throw InputError("threads", "the count is 0", "Give at least 1.");
  }
}

/// For a result, whose input was finite.
template <class T>
void require_no_overflow(Input<T> result) {
  for (size_t row = 0; row < result.rows; ++row) {
    if (!std::all_of(result[row], result[row] + result.columns,
                     [](T value) { return std::isfinite(value); })) {
      throw InputError("the matrix", fmt::format("its factors overflow float{}", 8 * sizeof(T)),
                       "Scale it down.");
    }
  }
}

inline void require_finite(double value, size_t row, size_t column) {
  if (!std::isfinite(value)) {
    throw InputError(fmt::format("the matrix, row {}, column {}", row + 1, column + 1),
                     fmt::format("the value is {}", std::isnan(value) ? "NaN" : "infinite"),
                     "Replace it with a number.");
  }
}

template <class T>
void require_finite(View<const T> matrix, size_t first_row) {
  for (size_t row = 0; row < matrix.rows; ++row) {
    for (size_t column = 0; column < matrix.columns; ++column) {
      require_finite(matrix[row][column], first_row + row, column);
    }
  }
}

}  // namespace mlptrain::linalg
