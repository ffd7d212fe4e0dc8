#pragma once

#include "model/model.hpp"

namespace mlptrain {

/// Takes a user's inputs to what the network sees. A text input is its category's index, or any
/// other number for an unknown word.
class Encoder {
 public:
  /// The model must outlive this object.
  explicit Encoder(const Model& model);

  /// Returns false, and writes zeros, for a row with a gap that the model does not fill.
  bool operator()(const double* raw, float* inputs);

  /// The same in double. The result is valid until the next call, and empty for such a row.
  std::span<const double> exactly(const double* raw);

  /// How many rows so far had an input outside the range of the training data.
  [[nodiscard]] size_t stray_rows() const { return stray_rows_; }
  /// The first such value, and its encoded column.
  [[nodiscard]] std::pair<size_t, double> first_stray() const { return first_stray_; }

 private:
  void spread_categories(const double* raw);
  bool fill_gaps();

  const Model& model_;
  bool has_text_;
  std::vector<double> encoded_;
  std::vector<double> components_;
  std::vector<double> least_;
  std::vector<double> most_;
  size_t stray_rows_ = 0;
  std::pair<size_t, double> first_stray_;
};

/// `scaled` is changed.
void project(const Projection& projection, std::span<double> scaled, double* components);

}  // namespace mlptrain
