#include "nn/network.hpp"

#include <cmath>

#include "base/random.hpp"

namespace mlptrain {

Network initialise_uniform(const NetworkSpec& spec, Init init, std::uint64_t seed,
                           bool random_biases) {
  Network network{spec, std::vector<float>(spec.parameter_count())};
  for (size_t l = 0; l < spec.layers().size(); ++l) {
    const Layer& layer = spec.layers()[l];
    const Random random = Random(seed, Stream::weights).fork(l);
    const size_t fan = init == Init::glorot ? layer.inputs + layer.outputs : layer.inputs;
    const double limit = std::sqrt((init == Init::fan_in ? 1 : 6) / static_cast<double>(fan));
    for (size_t i = 0; i < layer.weight_count() + (random_biases ? layer.outputs : 0); ++i) {
      network.parameters[layer.weights_at + i] =
          static_cast<float>(random.uniform(i, -limit, limit));
    }
  }
  return network;
}

}  // namespace mlptrain
