#include "model/sensitivity.hpp"

#include "data/permutation.hpp"

namespace mlptrain {
namespace {

// A copy of some rows' inputs, to change and predict.
class Probe {
 public:
  Probe(BlendPredictor& predictor, const Model& model, Block rows)
      : predictor_(predictor), model_(model), rows_(rows), inputs_(rows.rows * width_) {
    for (size_t row = 0; row < rows.rows; ++row) {
      std::copy_n(rows.row(row), width_, &inputs_[row * width_]);
    }
  }

  // `[row][output]`, with `value(row)` in place of one input.
  std::vector<double> outputs_with(size_t input, const auto& value) {
    const size_t outputs = model_.network.spec.outputs();
    const Block block{inputs_.data(), rows_.rows, width_};
    for (size_t row = 0; row < block.rows; ++row) {
      block.row(row)[input] = value(row);
    }
    const BlendPredictor::Result result = predictor_(block);
    std::vector<double> found(block.rows * outputs);
    for (size_t row = 0; row < block.rows; ++row) {
      block.row(row)[input] = rows_.row(row)[input];
      if (model_.is_classifier()) {
        predictor_.to_user_units(result, row, &found[row * outputs]);
      } else {
        std::copy_n(result.means + row * outputs, outputs, &found[row * outputs]);
      }
    }
    return found;
  }

 private:
  BlendPredictor& predictor_;
  const Model& model_;
  Block rows_;
  size_t width_ = total_width(model_.schema.inputs);
  std::vector<double> inputs_;
};

}  // namespace

std::vector<std::vector<double>> measure_importance(BlendPredictor& predictor, const Model& model,
                                                    Block rows) {
  const size_t outputs = model.network.spec.outputs();
  const size_t inputs = total_width(model.schema.inputs);
  Probe probe(predictor, model, rows);
  const std::vector<double> usual =
      probe.outputs_with(0, [&](size_t row) { return rows.row(row)[0]; });
  // The rows form one random cycle, so that none is its own partner.
  const Permutation order(rows.rows, Random(0, Stream::split));
  std::vector<size_t> partners(rows.rows);
  for (size_t i = 0; i < rows.rows; ++i) {
    partners[order(i)] = order((i + 1) % rows.rows);
  }
  // Taking all inputs from the partner measures twice the variance, with the same luck of the draw.
  std::vector<double> wholes(outputs);
  for (size_t at = 0; at < usual.size(); ++at) {
    const double change = usual[partners[at / outputs] * outputs + at % outputs] - usual[at];
    wholes[at % outputs] += change * change;
  }
  std::vector importance(outputs, std::vector<double>(inputs));
  for (size_t input = 0; input < inputs; ++input) {
    const std::vector<double> moved =
        probe.outputs_with(input, [&](size_t row) { return rows.row(partners[row])[input]; });
    for (size_t at = 0; at < usual.size(); ++at) {
      const double whole = wholes[at % outputs];
      importance[at % outputs][input] += whole > 0 ? std::pow(moved[at] - usual[at], 2) / whole : 0;
    }
  }
  return importance;
}

std::vector<double> measure_dependence(BlendPredictor& predictor, const Model& model, Block rows,
                                       size_t input, std::span<const double> values) {
  const size_t outputs = model.network.spec.outputs();
  Probe probe(predictor, model, rows);
  std::vector<double> means(values.size() * outputs);
  for (size_t i = 0; i < values.size(); ++i) {
    const std::vector<double> found = probe.outputs_with(input, [&](size_t) { return values[i]; });
    for (size_t at = 0; at < found.size(); ++at) {
      means[i * outputs + at % outputs] += found[at] / static_cast<double>(rows.rows);
    }
  }
  return means;
}

}  // namespace mlptrain
