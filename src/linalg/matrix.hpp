#pragma once

#include <algorithm>
#include <numeric>
#include "base/buffer.hpp"

namespace mlptrain::linalg {

/// A row-major matrix in someone else's memory.
template <class T>
struct View {
  T* data = nullptr;
  size_t rows = 0;
  size_t columns = 0;
  size_t stride = columns;  ///< From one row to the next.

  T* operator[](size_t row) const { return data + row * stride; }

  [[nodiscard]] View row_range(Range range) const {
    return {(*this)[range.begin], range.size(), columns, stride};
  }
  [[nodiscard]] View column_range(Range range) const {
    return {data + range.begin, rows, range.size(), stride};
  }

  operator View<const T>() const { return {data, rows, columns, stride}; }
};

/// A view for reading. It takes no part in deducing `T`, so a writable view converts to it.
template <class T>
using Input = View<const std::type_identity_t<T>>;

/// A view that owns its values, which start as zeros and have no gaps between rows.
template <class T>
class Matrix : public View<T> {
 public:
  Matrix() = default;
  Matrix(size_t height, size_t width)
      : View<T>{nullptr, height, width}, memory_(height * width * sizeof(T) / sizeof(float)) {
    this->data = reinterpret_cast<T*>(memory_.data());
  }

  [[nodiscard]] std::span<T> values() const { return {this->data, this->rows * this->columns}; }

 private:
  Buffer memory_;
};

/// Copies `from` to the top left corner of `to`.
template <class From, class To>
void copy(View<From> from, View<To> to) {
  for (size_t row = 0; row < from.rows; ++row) {
    std::copy_n(from[row], from.columns, to[row]);
  }
}

template <class From, class To>
void copy_transposed(View<From> from, View<To> to) {
  constexpr size_t band = 16;  // Rows read side by side, so that whole cache lines are written.
  for (size_t first = 0; first < from.rows; first += band) {
    const size_t end = std::min(from.rows, first + band);
    for (size_t column = 0; column < from.columns; ++column) {
      for (size_t row = first; row < end; ++row) {
        to[column][row] = static_cast<To>(from[row][column]);
      }
    }
  }
}

inline double sum_of_squares(View<const double> matrix) {
  double sum = 0;
  for (size_t row = 0; row < matrix.rows; ++row) {
    sum = std::inner_product(matrix[row], matrix[row] + matrix.columns, matrix[row], sum);
  }
  return sum;
}

template <class T, class From>
Matrix<T> copy_as(View<From> from) {
  Matrix<T> result(from.rows, from.columns);
  copy(from, result);
  return result;
}

template <class T>
Matrix<std::remove_const_t<T>> transposed(View<T> from) {
  Matrix<std::remove_const_t<T>> result(from.columns, from.rows);
  copy_transposed(from, result);
  return result;
}

}  // namespace mlptrain::linalg
