#pragma once

#include "kernels/simd/float64.hpp"
#include "parallel/team.hpp"

namespace mlptrain::linalg {

/// A symmetric matrix that is asked for in strips of `simd::line_grain` columns.
class StripSource {
 public:
  virtual ~StripSource() = default;
  /// Writes `strip[row][column - columns.begin]` for every entry of these columns that lies on or
  /// above the diagonal. It may write anything in the rest of the strip, which ends with a square
  /// block.
  virtual void fill(Range columns, double* strip) const = 0;
};

/// The factor U of U' U = A + shift I, computed by a whole team in its shared memory.
///
/// U is stored in strips of columns, each from the top down to the diagonal, which are dealt to the
/// members in turn. Row of blocks by row of blocks, each member computes its own strips' blocks.
/// Every entry is summed in the same order whoever computes it, so the team's size changes no bit.
class SharedCholesky {
 public:
  /// Collective over the team's node. The team must outlive this.
  SharedCholesky(Team& team, size_t size);
  static double shared_doubles(size_t size);

  /// Collective over the node. Returns false if the sum is not positive definite, to rounding.
  bool factor(const StripSource& matrix, double shift);
  /// Local: replaces `values` by the inverse of U' U times them.
  void solve(std::span<double> values);
  /// Collective over the node: the trace of that inverse.
  double trace_of_inverse();

 private:
  [[nodiscard]] double* strip(size_t index) const;
  void load_strip(const StripSource& matrix, size_t index, double shift) const;
  void eliminate(size_t row, size_t first_row, double* target) const;
  void finish_strip(size_t index) const;

  Team& team_;
  size_t size_;
  size_t strips_;
  SharedDoubles memory_;
  SharedDoubles by_strip_;  // whether each strip's pivots were positive, or its part of the trace
  std::vector<double> padded_;
  std::vector<std::vector<double>> inverse_strips_;  // one for each thread
};

}  // namespace mlptrain::linalg
