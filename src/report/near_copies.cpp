// A validation row is a near copy of a training row if it lies ten times nearer to one than a
// made-up row typically does, whose inputs each come from another training row. That yardstick
// keeps a dense sample, or a grid, from counting as copies.

#include "base/random.hpp"
#include "report/diagnostics.hpp"

namespace mlptrain::reporting {
namespace {

constexpr size_t real_probes = 64;
constexpr size_t probes = real_probes + 32;
constexpr float nearness = 0.1F;

// The squared distances. `inputs` is `[input][probe]`, so that the innermost loop vectorises.
std::array<float, probes> nearest_distances(const std::vector<float>& inputs, Rows training) {
  std::array<float, probes> nearest{};
  nearest.fill(HUGE_VALF);
  for (const float* row : training) {
    std::array<float, probes> sums{};
    for (size_t input = 0; input < inputs.size() / probes; ++input) {
      for (size_t i = 0; i < probes; ++i) {
        const float difference = inputs[input * probes + i] - row[input];
        sums[i] += difference * difference;
      }
    }
    for (size_t i = 0; i < probes; ++i) {
      nearest[i] = sums[i] < nearest[i] ? sums[i] : nearest[i];
    }
  }
  return nearest;
}

}  // namespace

double share_with_near_copies(Rows validation, Rows training, size_t inputs) {
  constexpr size_t least_rows = 10;
  constexpr size_t most_inputs = 10'000;
  if (validation.size() < least_rows || training.size() < least_rows || inputs > most_inputs) {
    return 0;
  }
  const Random random(0, Stream::split);
  std::vector<float> values(inputs * probes);
  for (size_t at = 0; at < values.size(); ++at) {
    const size_t probe = at % probes;
    values[at] = (probe < real_probes ? validation[probe * validation.size() / real_probes]
                                      : training[random.bits(at) % training.size()])[at / probes];
  }
  std::array nearest = nearest_distances(values, training);
  const std::span made_up = std::span(nearest).subspan(real_probes);
  std::ranges::sort(made_up);
  const float bound = nearness * nearness * made_up[made_up.size() / 2];
  const auto copies = std::count_if(nearest.begin(), nearest.begin() + real_probes,
                                    [&](float distance) { return distance < bound; });
  return static_cast<double>(copies) / real_probes;
}

}  // namespace mlptrain::reporting
