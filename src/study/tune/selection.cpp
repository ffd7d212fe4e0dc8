#include "study/tune/selection.hpp"

#include <cmath>

namespace mlptrain {

// It always makes all its picks, since stopping at the best count would fit the rows' noise.
std::vector<double> select_ensemble(const ErrorProducts& products, std::span<const Range> settings,
                                    size_t most) {
  constexpr size_t picks = 40;
  const size_t predictors = settings.back().end;
  std::vector<double> weights(predictors);
  std::vector<double> with_sum(predictors);  // Each one's product with the sum of the picks.
  std::vector<size_t> times_picked(settings.size());
  size_t used = 0;
  for (size_t pick = 0; pick < picks; ++pick) {
    size_t best_setting = 0;
    size_t best = 0;
    double least_growth = HUGE_VAL;
    for (size_t setting = 0; setting < settings.size(); ++setting) {
      const Range seeds = settings[setting];
      size_t available = seeds.size();
      while (used == most && available > 0 && weights[seeds.begin + available - 1] == 0) {
        --available;
      }
      const size_t next = seeds.begin + times_picked[setting] % std::max<size_t>(1, available);
      const double growth = 2 * with_sum[next] + products[next * predictors + next];
      if (available > 0 && growth < least_growth) {
        least_growth = growth;
        best_setting = setting;
        best = next;
      }
    }
    used += weights[best] == 0 ? 1 : 0;
    weights[best] += 1.0 / picks;
    ++times_picked[best_setting];
    for (size_t i = 0; i < predictors; ++i) {
      with_sum[i] += products[i * predictors + best];
    }
  }
  return weights;
}

}  // namespace mlptrain
