#include "model/score.hpp"

#include <algorithm>
#include <functional>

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
// and then have these for each output of a regression: as the network sees it and, if there are
// transforms, again with those undone.
enum OutputSum : size_t {
  squared_error,
  weighted_squared_error,
  absolute_error,
  target,
  squared_target,
  output_weight_sum,
  output_sums
};

void add_output(double* sums, double error, double truth, double weight) {
  sums[squared_error] += error * error;
  sums[weighted_squared_error] += weight * error * error;
  sums[absolute_error] += std::abs(error);
  sums[target] += truth;
  sums[squared_target] += truth * truth;
  sums[output_weight_sum] += weight;
}

// The target's squared deviations from its mean, or 0 if they are only rounding.
double variation_of(const double* sums, double rows) {
  const double variation = sums[squared_target] - sums[target] * sums[target] / rows;
  return variation > 1e-14 * sums[squared_target] ? variation : 0;
}

// The mean of `value` over the scores, where each counts by `weight`.
double mean_over(std::span<const Score> scores, const auto& weight, const auto& value) {
  double total = 0;
  double sum = 0;
  for (const Score& score : scores) {
    const auto its_weight = static_cast<double>(std::invoke(weight, score));
    total += its_weight;
    sum += its_weight > 0 ? its_weight * value(score) : 0;
  }
  return sum / total;
}

OutputScore pooled_output(std::span<const Score> scores, std::vector<OutputScore> Score::*list,
                          size_t output) {
  const auto of = [&](double OutputScore::*field) {
    return [=](const Score& score) { return (score.*list)[output].*field; };
  };
  OutputScore pooled;
  const double first = (scores[0].*list)[output].mean;  // So that a constant stays exactly one.
  pooled.mean = first + mean_over(scores, &Score::rows, [&](const Score& score) {
                  return (score.*list)[output].mean - first;
                });
  pooled.variance = mean_over(scores, &Score::rows, [&](const Score& score) {
    const OutputScore& part = (score.*list)[output];
    return part.variance + std::pow(part.mean - pooled.mean, 2);
  });
  pooled.mse = mean_over(scores, &Score::rows, of(&OutputScore::mse));
  pooled.weighted_mse = mean_over(scores, of(&OutputScore::weight), of(&OutputScore::weighted_mse));
  for (const Score& score : scores) {
    pooled.weight += (score.*list)[output].weight;
  }
  return pooled;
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

double Score::relative_error(bool is_weighted) const {
  double sum = 0;
  double total = 0;
  for (const OutputScore& output : fitted()) {
    const double weight = output.variance == 0 ? 0 : is_weighted ? output.weight : 1;
    const double mse = is_weighted ? output.weighted_mse : output.mse;
    sum += weight > 0 ? weight * std::sqrt(mse / output.variance) : 0;
    total += weight;
  }
  return sum / total;
}

double mean_r_squared(std::span<const OutputScore> outputs) {
  const auto varying = static_cast<double>(std::ranges::count_if(
      outputs, [](const OutputScore& output) { return output.variance > 0; }));
  double mean = 0;
  for (const OutputScore& output : outputs) {
    if (output.variance > 0) {
      mean += (1 - output.mse / output.variance) / varying;
    } else if (varying == 0 && output.mse == 0) {
      mean += 1 / static_cast<double>(outputs.size());
    }
  }
  return mean;
}

Score pooled_score(std::span<const Score> scores) {
  Score pooled = scores[0];
  if (scores.size() == 1) {
    return pooled;
  }
  pooled.rows = 0;
  pooled.weighted = {};
  for (const Score& score : scores) {
    pooled.rows += score.rows;
    pooled.weighted.weight += score.weighted.weight;
  }
  for (const auto list : {&Score::outputs, &Score::transformed}) {
    for (size_t o = 0; o < (pooled.*list).size(); ++o) {
      (pooled.*list)[o] = pooled_output(scores, list, o);
    }
  }
  const double r2 = mean_r_squared(pooled.outputs);
  for (size_t i = 0; i < pooled.metrics.size(); ++i) {
    Metric& metric = pooled.metrics[i];
    const double power = metric.name == "rmse" ? 2 : 1;
    const auto value = [&](const Score& score) { return std::pow(score.metrics[i].value, power); };
    metric.value =
        metric.name == "r2" ? r2 : std::pow(mean_over(scores, &Score::rows, value), 1 / power);
  }
  const auto weighted_mean = [&](double WeightedScore::*field, double power) {
    const auto weight = [](const Score& score) { return score.weighted.weight; };
    const auto value = [&](const Score& score) { return std::pow(score.weighted.*field, power); };
    return std::pow(mean_over(scores, weight, value), 1 / power);
  };
  pooled.weighted.loss = weighted_mean(&WeightedScore::loss, 1);
  pooled.weighted.error = weighted_mean(&WeightedScore::error, pooled.outputs.empty() ? 1 : 2);
  return pooled;
}

Score spread_of(std::span<const Score> scores) {
  Score spread{.metrics = scores[0].metrics};
  const auto count = static_cast<double>(scores.size());
  const auto equally = [](const Score&) { return 1; };
  for (size_t i = 0; i < spread.metrics.size(); ++i) {
    const auto value = [&](const Score& score) { return score.metrics[i].value; };
    const double mean = mean_over(scores, equally, value);
    const auto square = [&](const Score& score) { return std::pow(value(score) - mean, 2); };
    spread.metrics[i].value = std::sqrt(mean_over(scores, equally, square) * count / (count - 1));
  }
  return spread;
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

MetricSums::MetricSums(const NetworkSpec& spec, const Objective& objective, TargetUnits targets)
    : inputs_(spec.inputs()),
      outputs_(spec.outputs()),
      objective_(objective),
      targets_(std::move(targets)),
      sums_(common_sums + (objective.loss == Loss::cross_entropy ? 0 : outputs_ * output_sums) *
                              (targets_.transforms.empty() ? 1 : 2)) {
  targets_.scaling.offsets.resize(outputs_, 0);
  targets_.scaling.scales.resize(outputs_, 1);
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
    const Scaling& scaling = targets_.scaling;
    const double weight = row_weight * objective_.output_weight(o);
    const double truth = targets[o];
    const double loss = element_loss(objective_, outputs[o] - truth).loss;
    sums_[loss_sum] += loss / static_cast<double>(outputs_);
    sums_[weight_sum] += weight;
    sums_[weighted_loss_sum] += weight * loss;
    const double output = scaling.scales[o] > 0 ? outputs[o] : 0;
    add_output(&sums_[common_sums + o * output_sums], output - truth, truth, weight);
    if (!targets_.transforms.empty()) {
      const auto restore = [&](double scaled) {
        return targets_.transforms[o].inverse(scaling.offsets[o] + scaled * scaling.divisor(o));
      };
      const double actual = restore(truth);
      add_output(&sums_[common_sums + (outputs_ + o) * output_sums], restore(output) - actual,
                 actual - restore(0), weight);
    }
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

OutputScore MetricSums::output_score(size_t output, size_t set, double unit, double offset) const {
  const double* sums = &sums_[common_sums + (set * outputs_ + output) * output_sums];
  const double rows = sums_[row_count];
  return {offset + sums[target] / rows * unit, variation_of(sums, rows) / rows * unit * unit,
          sums[squared_error] / rows * unit * unit, sums[output_weight_sum],
          sums[weighted_squared_error] / sums[output_weight_sum] * unit * unit};
}

Score MetricSums::score() const {
  const double rows = sums_[row_count];
  std::vector<double> values{sums_[loss_sum] / rows};
  double weighted_error = sums_[weighted_wrong] / sums_[weight_sum];
  std::vector<OutputScore> by_output;
  std::vector<OutputScore> transformed;
  if (objective_.loss == Loss::cross_entropy) {
    values.push_back(sums_[correct] / rows);
  } else {
    double squared = 0;
    double weighted_squared = 0;
    double absolute = 0;
    const size_t set = targets_.transforms.empty() ? 0 : 1;
    for (size_t o = 0; o < outputs_; ++o) {
      const double* sums = &sums_[common_sums + (set * outputs_ + o) * output_sums];
      const double unit = set == 0 ? targets_.scaling.divisor(o) : 1;
      const double offset = targets_.scaling.offsets[o];
      squared += sums[squared_error] * unit * unit;
      weighted_squared += sums[weighted_squared_error] * unit * unit;
      absolute += sums[absolute_error] * unit;
      by_output.push_back(output_score(o, set, unit, targets_.transforms[o].inverse(offset)));
      if (set > 0) {
        transformed.push_back(output_score(o, 0, targets_.scaling.divisor(o), offset));
      }
    }
    const auto outputs = static_cast<double>(outputs_);
    values.insert(values.end(), {std::sqrt(squared / (rows * outputs)), absolute / (rows * outputs),
                                 mean_r_squared(by_output)});
    weighted_error = std::sqrt(weighted_squared / sums_[weight_sum]);
  }
  Score score = make_score(objective_.loss, static_cast<size_t>(rows), values);
  score.outputs = std::move(by_output);
  score.transformed = std::move(transformed);
  if (has_weights()) {
    score.weighted = {weighted_error, weighted_loss(), sums_[weight_sum]};
  }
  return score;
}

}  // namespace mlptrain
