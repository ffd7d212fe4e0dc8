#include "model/score.hpp"

#include <algorithm>

namespace mlptrain {
namespace {

// The sums start with these, of which only a classifier has the last two,
enum CommonSum : size_t {
  row_count,
  loss_sum,
  weight_sum,
  weighted_loss_sum,
  correct,
  weighted_wrong,
  common_sums
};
// and then have these for each output of a regression.
enum OutputSum : size_t {
  squared_error,
  weighted_squared_error,
  absolute_error,
  target,
  squared_target,
  output_sums
};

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
  const auto found = std::ranges::find(metrics, name, &Metric::name);
  return found == metrics.end() ? std::nullopt : std::optional(found->value);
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

MetricSums::MetricSums(const NetworkSpec& spec, const Objective& objective)
    : inputs_(spec.inputs()),
      outputs_(spec.outputs()),
      objective_(objective),
      sums_(common_sums + (objective.loss == Loss::cross_entropy ? 0 : outputs_ * output_sums)) {
  std::vector<float>& weights = objective_.output_weights;
  if (std::ranges::adjacent_find(weights, std::not_equal_to()) == weights.end()) {
    weights.clear();  // Equal weights cancel out of a mean.
  }
}

void MetricSums::add(Rows rows, const float* outputs) {
  sums_[row_count] += static_cast<double>(rows.size());
  for (const float* row : rows) {
    const float* targets = row + inputs_;
    const double weight =
        objective_.has_row_weights ? targets[target_count(objective_.loss, outputs_)] : 1;
    if (objective_.loss == Loss::cross_entropy) {
      add_choice(outputs, static_cast<size_t>(*targets), weight);
    } else {
      add_errors(outputs, targets, weight);
    }
    outputs += outputs_;
  }
}

void MetricSums::add(const MetricSums& other) {
  for (size_t i = 0; i < sums_.size(); ++i) {
    sums_[i] += other.sums_[i];
  }
}

void MetricSums::add_errors(const float* outputs, const float* targets, double row_weight) {
  for (size_t o = 0; o < outputs_; ++o) {
    double* sums = &sums_[common_sums + o * output_sums];
    const double weight = row_weight * objective_.output_weight(o);
    const double truth = targets[o];
    const double error = outputs[o] - truth;
    const double loss = element_loss(objective_, error).loss;
    sums_[loss_sum] += loss / static_cast<double>(outputs_);
    sums_[weight_sum] += weight;
    sums_[weighted_loss_sum] += weight * loss;
    sums[squared_error] += error * error;
    sums[weighted_squared_error] += weight * error * error;
    sums[absolute_error] += std::abs(error);
    sums[target] += truth;
    sums[squared_target] += truth * truth;
  }
}

void MetricSums::add_choice(const float* logits, size_t label, double row_weight) {
  const double weight = row_weight * objective_.output_weight(label);
  const double loss = softmax({logits, outputs_}, nullptr) - logits[label];
  const bool is_correct = std::max_element(logits, logits + outputs_) == logits + label;
  sums_[loss_sum] += loss;
  sums_[weight_sum] += weight;
  sums_[weighted_loss_sum] += weight * loss;
  sums_[correct] += is_correct ? 1 : 0;
  sums_[weighted_wrong] += is_correct ? 0 : weight;
}

// Rows whose weights are all zero say nothing by them, so their plain mean has to serve.
bool MetricSums::has_weights() const {
  return (objective_.has_row_weights || !objective_.output_weights.empty()) &&
         sums_[weight_sum] > 0;
}

double MetricSums::weighted_loss() const {
  return has_weights() ? sums_[weighted_loss_sum] / sums_[weight_sum]
                       : sums_[loss_sum] / sums_[row_count];
}

Score MetricSums::score(const Scaling& targets) const {
  const double rows = sums_[row_count];
  std::vector<double> values{sums_[loss_sum] / rows};
  double weighted_error = sums_[weighted_wrong] / sums_[weight_sum];
  if (objective_.loss == Loss::cross_entropy) {
    values.push_back(sums_[correct] / rows);
  } else {
    double squared = 0;
    double weighted_squared = 0;
    double absolute = 0;
    double r2 = 0;
    for (size_t o = 0; o < outputs_; ++o) {
      const double* sums = &sums_[common_sums + o * output_sums];
      const double unit = targets.scales[o];
      squared += sums[squared_error] * unit * unit;
      weighted_squared += sums[weighted_squared_error] * unit * unit;
      absolute += sums[absolute_error] * unit;
      r2 += r_squared(sums, rows);
    }
    const auto outputs = static_cast<double>(outputs_);
    values.insert(values.end(), {std::sqrt(squared / (rows * outputs)), absolute / (rows * outputs),
                                 r2 / outputs});
    weighted_error = std::sqrt(weighted_squared / sums_[weight_sum]);
  }
  Score score = make_score(objective_.loss, static_cast<size_t>(rows), values);
  if (has_weights()) {
    score.weighted = {weighted_error, weighted_loss()};
  }
  return score;
}

}  // namespace mlptrain
