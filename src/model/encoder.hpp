#pragma once

#include "model/model.hpp"

namespace mlptrain {

/// Turns raw inputs into the network's: transforms, one-hot encodes, fills, scales, and bins or
/// projects them. A text input is its category's index, or any other number for an unknown word.
class Encoder {
 public:
  /// The model must outlive this object.
  explicit Encoder(const Model& model);

  /// Returns false, and writes zeros, for a row with a missing value that the model does not fill,
  /// or with a value that has no logarithm.
  bool operator()(const double* raw, float* inputs);

  /// The same in double precision. The result is valid until the next call, and empty for such a
  /// row.
  std::span<const double> encode(const double* raw);

  /// How many rows so far had an input outside the range of the training data.
  [[nodiscard]] size_t out_of_range_rows() const { return out_of_range_rows_; }
  /// The first such value after its transform, and its encoded column.
  [[nodiscard]] std::pair<size_t, double> first_out_of_range() const { return first_out_of_range_; }

 private:
  void one_hot_encode(const double* raw);
  bool fill_missing();

  const Model& model_;
  bool has_text_;
  Transforms transforms_;
  std::vector<double> transformed_;
  std::vector<double> encoded_;
  std::vector<double> features_;  // only where they are not the scaled columns
  std::vector<double> least_;
  std::vector<double> most_;
  size_t out_of_range_rows_ = 0;
  std::pair<size_t, double> first_out_of_range_;
};

/// Writes the principal components of one row. It centres `scaled` in place.
void project(const Projection& projection, std::span<double> scaled, double* components);

/// The principal components of the table's first `rows`, once its inputs are scaled. With `whiten`,
/// each has a standard deviation of 1 on those rows, unless its singular value is negligible. It
/// runs on one thread, so that its bits do not depend on ranks or threads.
Projection fit_projection(const Table& table, size_t rows, const Scaling& scaling,
                          size_t components, bool whiten);

}  // namespace mlptrain
