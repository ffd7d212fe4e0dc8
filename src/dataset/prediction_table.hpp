#pragma once

#include "formats/table_writer.hpp"
#include "model/blend.hpp"

namespace mlptrain {

/// What `predict` may add. The model must be able to give it.
struct PredictionExtras {
  bool probabilities = false;
  double coverage = 0;  ///< Of the intervals, or 0 for none.
  bool jacobian = false;
};

/// The columns of a file of predictions: the targets or the label, an ensemble's spreads, and then
/// the extras in the order above.
class PredictionTable {
 public:
  /// The blend must outlive this object.
  PredictionTable(const Blend& blend, const PredictionExtras& extras);

  [[nodiscard]] const OutputTable& layout() const { return layout_; }
  /// `result` is what the predictor made of these raw rows.
  void write(const BlendPredictor& predictor, Block inputs, const BlendPredictor::Result& result,
             TableWriter& writer);

 private:
  void add_targets(std::span<const char* const> suffixes);
  void add_jacobian();
  double* write_class(const BlendPredictor& predictor, const BlendPredictor::Result& result,
                      size_t row, double* out) const;
  double* write_targets(const double* inputs, const BlendPredictor::Result& result, size_t row,
                        double* out) const;
  void write_jacobian(const double* inputs, double* out);

  const Blend& blend_;
  const Model& model_ = blend_.first();
  PredictionExtras extras_;
  size_t outputs_ = model_.network.spec.outputs();
  Transforms transforms_ = transforms_of(model_.schema.targets);
  std::vector<double> factors_;         // of the intervals
  std::vector<size_t> numeric_inputs_;  // A word has no derivative.
  OutputTable layout_;
  std::vector<double> values_;
  std::vector<double> jacobian_;
};

}  // namespace mlptrain
