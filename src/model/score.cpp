#include "model/score.hpp"

#include <cmath>

namespace mlptrain {
namespace {

// The sums are a row count, and then these two for a classifier,
enum ClassSum : size_t { row_count, cross_entropy, correct, class_sums };
// or these four for each output.
enum OutputSum : size_t { squared_error, absolute_error, target, squared_target, output_sums };

// As scikit-learn has it: a constant target gives 1 if it is met, and else 0.
double r_squared(const double* sums, double rows) {
  const double variation = sums[squared_target] - sums[target] * sums[target] / rows;
  if (variation <= 1e-14 * sums[squared_target]) {
    return sums[squared_error] == 0 ? 1 : 0;
  }
  return 1 - sums[squared_error] / variation;
}

}  // namespace

Score make_score(Loss loss, size_t rows, const std::vector<double>& values) {
  Score score{rows, {}};
  for (const std::string& name : metric_names(loss)) {
    score.metrics.push_back({name, values[score.metrics.size()]});
  }
  return score;
}

std::optional<double> Score::find(const std::string& name) const {
  for (const Metric& metric : metrics) {
    if (metric.name == name) {
      return metric.value;
    }
  }
  return std::nullopt;
}

std::vector<std::string> metric_names(Loss loss) {
  if (loss == Loss::cross_entropy) {
    return {"loss", "accuracy"};
  }
  return {"loss", "rmse", "mae", "r2"};
}

double softmax(std::span<const float> logits, double* probabilities) {
  const double largest = *std::max_element(logits.begin(), logits.end());
  double total = 0;
  for (const float logit : logits) {
    total += std::exp(logit - largest);
  }
  const double normaliser = largest + std::log(total);
  for (size_t i = 0; probabilities != nullptr && i < logits.size(); ++i) {
    probabilities[i] = std::exp(logits[i] - normaliser);
  }
  return normaliser;
}

Tally::Tally(const Shape& shape, Loss loss)
    : inputs_(shape.inputs()),
      outputs_(shape.outputs()),
      loss_(loss),
      sums_(loss == Loss::cross_entropy ? class_sums : 1 + outputs_ * output_sums) {}

void Tally::add(Rows rows, const float* outputs) {
  sums_[row_count] += static_cast<double>(rows.size());
  for (const float* row : rows) {
    if (loss_ == Loss::cross_entropy) {
      add_choice(outputs, static_cast<size_t>(row[inputs_]));
    } else {
      add_errors(outputs, row + inputs_);
    }
    outputs += outputs_;
  }
}

void Tally::add(const Tally& other) {
  for (size_t i = 0; i < sums_.size(); ++i) {
    sums_[i] += other.sums_[i];
  }
}

void Tally::add_errors(const float* outputs, const float* targets) {
  for (size_t o = 0; o < outputs_; ++o) {
    double* sums = &sums_[1 + o * output_sums];
    const double truth = targets[o];
    const double error = outputs[o] - truth;
    sums[squared_error] += error * error;
    sums[absolute_error] += std::abs(error);
    sums[target] += truth;
    sums[squared_target] += truth * truth;
  }
}

void Tally::add_choice(const float* logits, size_t label) {
  sums_[cross_entropy] += softmax({logits, outputs_}, nullptr) - logits[label];
  sums_[correct] += std::max_element(logits, logits + outputs_) == logits + label ? 1 : 0;
}

Score Tally::score(const Scaling& targets) const {
  const double rows = sums_[row_count];
  if (loss_ == Loss::cross_entropy) {
    return make_score(loss_, static_cast<size_t>(rows),
                      {sums_[cross_entropy] / rows, sums_[correct] / rows});
  }
  double loss = 0;
  double squared = 0;
  double absolute = 0;
  double r2 = 0;
  for (size_t o = 0; o < outputs_; ++o) {
    const double* sums = &sums_[1 + o * output_sums];
    loss += sums[squared_error];
    squared += sums[squared_error] * targets.scales[o] * targets.scales[o];
    absolute += sums[absolute_error] * targets.scales[o];
    r2 += r_squared(sums, rows);
  }
  const double values = rows * static_cast<double>(outputs_);
  return make_score(loss_, static_cast<size_t>(rows),
                    {loss / values, std::sqrt(squared / values), absolute / values,
                     r2 / static_cast<double>(outputs_)});
}

}  // namespace mlptrain
