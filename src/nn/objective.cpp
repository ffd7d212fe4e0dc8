#include "nn/objective.hpp"

#include <algorithm>
#include <cmath>

namespace mlptrain {

Penalty penalty_for(const Objective& objective, double error) {
  if (objective.loss == Loss::mae) {
    return {std::abs(error), error == 0 ? 0 : std::copysign(1.0, error)};
  }
  if (objective.loss == Loss::huber) {
    const double slope = std::clamp(error, -objective.huber_delta, objective.huber_delta);
    return {slope * (error - slope / 2), slope};
  }
  return {error * error, 2 * error};
}

}  // namespace mlptrain
