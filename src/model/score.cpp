#include "model/score.hpp"

#include <cmath>

namespace mlptrain {
namespace {

// The sums start with these, of which only a classifier has the last,
enum CommonSum : size_t { row_count, loss_sum, correct, common_sums };
// and then have these four for each output of a regression.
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

MetricSums::MetricSums(const NetworkSpec& spec, const Objective& objective)
    : inputs_(spec.inputs()),
      outputs_(spec.outputs()),
      objective_(objective.loss, objective.huber_delta),
      sums_(common_sums + (objective.loss == Loss::cross_entropy ? 0 : outputs_ * output_sums)) {}

void MetricSums::add(Rows rows, const float* outputs) {
  sums_[row_count] += static_cast<double>(rows.size());
  for (const float* row : rows) {
    if (objective_.loss == Loss::cross_entropy) {
      add_choice(outputs, static_cast<size_t>(row[inputs_]));
    } else {
      add_errors(outputs, row + inputs_);
    }
    outputs += outputs_;
  }
}

void MetricSums::add(const MetricSums& other) {
  for (size_t i = 0; i < sums_.size(); ++i) {
    sums_[i] += other.sums_[i];
  }
}

void MetricSums::add_errors(const float* outputs, const float* targets) {
  for (size_t o = 0; o < outputs_; ++o) {
    double* sums = &sums_[common_sums + o * output_sums];
    const double truth = targets[o];
    const double error = outputs[o] - truth;
    sums_[loss_sum] += penalty_for(objective_, error).loss / static_cast<double>(outputs_);
    sums[squared_error] += error * error;
    sums[absolute_error] += std::abs(error);
    sums[target] += truth;
    sums[squared_target] += truth * truth;
  }
}

void MetricSums::add_choice(const float* logits, size_t label) {
  sums_[loss_sum] += softmax({logits, outputs_}, nullptr) - logits[label];
  sums_[correct] += std::max_element(logits, logits + outputs_) == logits + label ? 1 : 0;
}

double MetricSums::loss() const {
  return sums_[loss_sum] / sums_[row_count];
}

Score MetricSums::score(const Scaling& targets) const {
  const double rows = sums_[row_count];
  if (objective_.loss == Loss::cross_entropy) {
    return make_score(objective_.loss, static_cast<size_t>(rows), {loss(), sums_[correct] / rows});
  }
  double squared = 0;
  double absolute = 0;
  double r2 = 0;
  for (size_t o = 0; o < outputs_; ++o) {
    const double* sums = &sums_[common_sums + o * output_sums];
    squared += sums[squared_error] * targets.scales[o] * targets.scales[o];
    absolute += sums[absolute_error] * targets.scales[o];
    r2 += r_squared(sums, rows);
  }
  const double values = rows * static_cast<double>(outputs_);
  return make_score(
      objective_.loss, static_cast<size_t>(rows),
      {loss(), std::sqrt(squared / values), absolute / values, r2 / static_cast<double>(outputs_)});
}

}  // namespace mlptrain
