#pragma once

#include <span>

#include "base/range.hpp"
#include "nn/activation.hpp"

/// The float64 kernels of the full-batch optimizers. Vectors run along lines, and no kernel repacks
/// an operand. Debian's OpenBLAS reaches half of the peak on some CPUs, and its threads cannot be
/// ranks that share memory.
namespace mlptrain::simd {

/// Three of the widest vectors, which is a register tile's width. Every `length` below is a
/// multiple.
inline constexpr size_t line_grain = 24;

/// Lines of values, as the rows of a row-major matrix are.
template <class Value>
struct Lines {
  Value* data = nullptr;
  size_t count = 0;
  size_t stride = 0;

  Value* operator[](size_t line) const { return data + line * stride; }
  [[nodiscard]] Lines slice(Range range) const {
    return {(*this)[range.begin], range.size(), stride};
  }
  operator Lines<const Value>() const { return {data, count, stride}; }
};

/// A matrix in either storage order, whose entries are broadcast.
struct Scalars {
  const double* data;
  size_t line_step;
  size_t k_step;
};

/// `out[i][:] += sum over k of scalars(i, k) * vectors[k][:]`, and the same with `-=`.
void add_product(Scalars scalars, Lines<const double> vectors, size_t length, Lines<double> out);
void subtract_product(Scalars scalars, Lines<const double> vectors, size_t length,
                      Lines<double> out);

/// `out[i][j] += a[i][:] . b[j][:]`. All of `b` should fit in the first-level cache.
void add_dot_products(Lines<const double> a, Lines<const double> b, size_t length,
                      Lines<double> out);

struct LinePair {
  const double* first;
  const double* second;
};

/// `out[i][:]` becomes the elementwise product of pair `i`, summed over `terms` pairs that lie
/// `term_step` values apart.
void multiply_pairs(std::span<const LinePair> pairs, size_t terms, size_t term_step, size_t length,
                    Lines<double> out);

/// Solves `triangle' x = block` in place. Both are square and dense, with `line_grain` rows, and
/// only the triangle's upper half is read.
void solve_transposed_triangle(const double* triangle, double* block);

/// Replaces each value by its activation, and writes its derivative.
void activate(Activation activation, std::span<double> values, double* slopes);
/// Writes the activation's second derivative at each value.
void curvatures(Activation activation, std::span<const double> values, double* out);

}  // namespace mlptrain::simd
