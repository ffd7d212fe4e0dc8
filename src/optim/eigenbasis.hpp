#pragma once

#include <vector>

#include "kernels/simd/float64.hpp"

namespace mlptrain {

/// Moves an orthonormal basis towards the eigenvectors of a symmetric matrix, by one step of
/// orthogonal iteration. It holds the float64 scratch memory for matrices up to some size.
class EigenbasisRefresher {
 public:
  explicit EigenbasisRefresher(size_t largest);

  /// The basis has a vector in each line. This share of the trace is added to the diagonal, so that
  /// vectors stay where they are if the matrix knows nothing about them.
  void refresh(simd::Lines<const float> matrix, double relative_shift, simd::Lines<float> basis);

 private:
  void project_out(simd::Lines<const double> finished, simd::Lines<double> rest, size_t length);
  void orthonormalise(simd::Lines<double> vectors, size_t length);

  std::vector<double> matrix_;
  std::vector<double> basis_;
  std::vector<double> images_;
  std::vector<double> overlaps_;
};

}  // namespace mlptrain
