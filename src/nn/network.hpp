#pragma once

#include <cstdint>
#include <vector>

#include "nn/spec.hpp"

namespace mlptrain {

struct Network {
  NetworkSpec spec;
  std::vector<float> parameters;  ///< In the plain order of `Layer`.

  void serialize(auto& archive) { archive(spec, parameters); }
};

enum class Init { he, glorot, fan_in, orthogonal };

/// Uniform weights within sqrt(6 / (inputs + outputs)) for Glorot, sqrt(1 / inputs) for `fan_in`,
/// and else He's sqrt(6 / inputs). Biases are 0, or drawn within the same bounds. The draws use no
/// library function, so they have the same bits on every machine.
Network initialise_uniform(const NetworkSpec& spec, Init init, std::uint64_t seed,
                           bool random_biases);

}  // namespace mlptrain
