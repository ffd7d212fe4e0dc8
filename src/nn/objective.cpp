#include "nn/objective.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace mlptrain {
namespace {

double cross_entropy(std::span<const double> logits, size_t label, double weight,
                     double* derivatives) {
  const double largest = *std::max_element(logits.begin(), logits.end());
  double total = 0;
  for (const double logit : logits) {
    total += std::exp(logit - largest);
  }
  for (size_t o = 0; o < logits.size(); ++o) {
    derivatives[o] = weight * (std::exp(logits[o] - largest) / total - (o == label ? 1 : 0));
  }
  return std::log(total) + largest - logits[label];
}

}  // namespace

std::vector<size_t> Objective::distinct(size_t Partial::*end) const {
  std::set<size_t> found;
  for (const Partial& partial : partials) {
    found.insert(partial.*end);
  }
  return {found.begin(), found.end()};
}

ElementLoss element_loss(const Objective& objective, double error) {
  if (objective.loss == Loss::mae) {
    return {std::abs(error), error == 0 ? 0 : std::copysign(1.0, error)};
  }
  if (objective.loss == Loss::huber) {
    const double slope = std::clamp(error, -objective.huber_delta, objective.huber_delta);
    return {slope * (error - slope / 2), slope};
  }
  return {error * error, 2 * error};
}

RowLoss row_loss(const Objective& objective, std::span<const double> outputs, const float* targets,
                 double* derivatives) {
  if (objective.loss == Loss::cross_entropy) {
    const auto label = static_cast<size_t>(targets[0]);
    const double weight = objective.output_weight(label);
    const double loss = cross_entropy(outputs, label, weight, derivatives);
    return {loss, weight * loss};
  }
  const auto count = static_cast<double>(outputs.size());
  RowLoss loss;
  for (size_t o = 0; o < outputs.size(); ++o) {
    const ElementLoss penalty = element_loss(objective, outputs[o] - targets[o]);
    loss.plain += penalty.loss / count;
    loss.weighted += objective.output_weight(o) * penalty.loss / count;
    derivatives[o] = objective.output_weight(o) * penalty.slope / count;
  }
  return loss;
}

}  // namespace mlptrain
