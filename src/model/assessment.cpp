#include "model/assessment.hpp"

namespace mlptrain {

Assessment::Assessment(const Model& model)
    : transforms_(transforms_of(model.schema.targets)), known_(model.schema.derivatives) {
  if (model.is_classifier()) {
    return;
  }
  const std::vector<std::string> targets = column_names(model.schema.targets);
  const std::vector<std::string> inputs = column_names(model.schema.inputs);
  const size_t most_kept = std::max<size_t>(1000, 2'000'000 / (targets.size() + known_.size()));
  for (size_t o = 0; o < targets.size(); ++o) {
    outputs_.emplace_back(targets[o], transforms_[o], most_kept);
  }
  for (const auto& [partial, column] : known_) {
    derivatives_.emplace_back(derivative_name(targets[partial.output], inputs[partial.input]),
                              Transform{}, most_kept);
  }
}

void Assessment::add(const Blend& blend, Block block, const BlendPredictor::Result& result,
                     std::span<const size_t> numbers) {
  const size_t inputs = total_width(blend.first().schema.inputs);
  const size_t outputs = outputs_.size();
  for (size_t row = 0; row < block.rows; ++row) {
    for (size_t o = 0; o < outputs; ++o) {
      outputs_[o].add({numbers[row], block.row(row)[inputs + o],
                       transforms_[o].inverse(result.means[row * outputs + o])});
    }
  }
  std::vector<double> values(outputs);
  std::vector<double> jacobian(known_.empty() ? 0 : outputs * inputs);
  for (size_t row = 0; !known_.empty() && row < block.rows; ++row) {
    const std::span actual(block.row(row + 1) - known_.size(), known_.size());
    if (std::ranges::all_of(actual, [](double value) { return std::isnan(value); })) {
      continue;
    }
    differentiate_blend(blend, block.row(row), 1, values.data(), jacobian.data());
    for (size_t i = 0; i < known_.size(); ++i) {
      const auto [output, input] = known_[i].partial;
      derivatives_[i].add({numbers[row], actual[i], jacobian[output * inputs + input]});
    }
  }
}

void Assessment::list_errors(Score& score) const {
  std::ranges::transform(outputs_, std::back_inserter(score.errors), &ErrorSums::errors);
  std::ranges::transform(derivatives_, std::back_inserter(score.derivative_errors),
                         &ErrorSums::errors);
  std::erase_if(score.derivative_errors, [](const OutputErrors& one) { return one.rows == 0; });
}

void Assessment::complete(Score& score) const {
  list_errors(score);
  const auto count = static_cast<double>(outputs_.size());
  double squared = 0;
  double absolute = 0;
  for (size_t o = 0; o < outputs_.size(); ++o) {
    score.outputs[o].variance = outputs_[o].variance();
    score.outputs[o].mse = std::pow(score.errors[o].rmse, 2);
    squared += score.outputs[o].mse / count;
    absolute += score.errors[o].mae / count;
  }
  if (!outputs_.empty()) {
    const double loss = score.metrics[0].value;
    const std::vector values{loss, std::sqrt(squared), absolute, mean_r_squared(score.outputs)};
    score.metrics = make_score(Loss::mse, score.rows, values).metrics;
  }
}

}  // namespace mlptrain
