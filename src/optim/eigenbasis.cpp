#include "optim/eigenbasis.hpp"

#include <cmath>

namespace mlptrain {
namespace {

constexpr size_t block_vectors = 12;

size_t padded_stride(size_t size) {
  return round_up(size, 2 * simd::line_grain) + 8;  // An odd number of cache lines.
}

}  // namespace

EigenbasisRefresher::EigenbasisRefresher(size_t largest)
    : matrix_(largest * padded_stride(largest)),
      basis_(matrix_.size()),
      images_(matrix_.size()),
      overlaps_(largest * block_vectors) {}

void EigenbasisRefresher::project_out(simd::Lines<const double> finished, simd::Lines<double> rest,
                                      size_t length) {
  std::fill_n(overlaps_.begin(), rest.count * finished.count, 0.0);
  simd::add_dot_products(rest, finished, length, {overlaps_.data(), rest.count, finished.count});
  simd::subtract_product({overlaps_.data(), finished.count, 1}, finished, length, rest);
}

// Modified Gram-Schmidt, in blocks.
void EigenbasisRefresher::orthonormalise(simd::Lines<double> vectors, size_t length) {
  for (size_t first = 0; first < vectors.count; first += block_vectors) {
    const size_t end = std::min(vectors.count, first + block_vectors);
    for (size_t i = first; i < end; ++i) {
      const simd::Lines<double> vector = vectors.slice({i, i + 1});
      double square = 0;
      simd::add_dot_products(vector, vector, length, {&square, 1, 1});
      std::for_each_n(vector.data, length, [by = 1 / std::sqrt(square)](double& x) { x *= by; });
      project_out(vector, vectors.slice({i + 1, end}), length);
    }
    project_out(vectors.slice({first, end}), vectors.slice({end, vectors.count}), length);
  }
}

void EigenbasisRefresher::refresh(simd::Lines<const float> matrix, double relative_shift,
                                  simd::Lines<float> basis) {
  const size_t size = matrix.count;
  const size_t length = round_up(size, simd::line_grain);
  const size_t stride = padded_stride(size);
  double trace = 0;
  for (size_t i = 0; i < size; ++i) {
    trace += matrix[i][i];
  }
  if (!(trace > 0)) {
    return;
  }
  const simd::Lines<double> shifted{matrix_.data(), size, stride};
  const simd::Lines<double> images{images_.data(), size, stride};
  for (size_t i = 0; i < size; ++i) {
    std::fill(std::copy_n(matrix[i], size, shifted[i]), shifted[i] + length, 0.0);
    shifted[i][i] += relative_shift * trace;
    std::copy_n(basis[i], size, &basis_[i * stride]);
    std::fill_n(images[i], length, 0.0);
  }
  simd::add_product({basis_.data(), stride, 1}, shifted, length, images);
  orthonormalise(images, length);
  for (size_t i = 0; i < size; ++i) {
    std::transform(images[i], images[i] + size, basis[i],
                   [](double value) { return static_cast<float>(value); });
  }
}

}  // namespace mlptrain
