#pragma once

#include <string_view>
#include "linalg/linalg.hpp"

namespace mlptrain::linalg {

// Each throws an `InputError` unless its condition holds.

void require_values(size_t rows, size_t columns);

/// Collective.
void require_same_on_all(size_t value, std::string_view what, const Communicator& ranks);

template <class T>
void require_shape(View<T> matrix, std::string_view name, size_t rows, size_t columns);

void require_threads(size_t threads);

/// For a result, whose input was finite.
template <class T>
void require_no_overflow(Input<T> result);

void require_finite(double value, size_t row, size_t column);

template <class T>
void require_finite(View<const T> matrix, size_t first_row);

}  // namespace mlptrain::linalg
