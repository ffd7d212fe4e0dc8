#pragma once

#include <type_traits>
#include "base/range.hpp"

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

}  // namespace mlptrain::linalg
