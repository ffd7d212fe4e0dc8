#include "model/model.hpp"

#include <cmath>
#include <numbers>

#include "base/random.hpp"
#include "linalg/linalg.hpp"

namespace mlptrain {

namespace {

// The Q of a matrix of normal numbers, which is equally likely to be any orthonormal one.
void make_orthogonal(const Layer& layer, double gain, const Random& random, float* weights) {
  const size_t rows = std::max(layer.inputs, layer.outputs);
  const size_t columns = std::min(layer.inputs, layer.outputs);
  std::vector<double> normal(rows * columns);
  for (size_t i = 0; i < normal.size(); ++i) {  // Box and Muller
    normal[i] = std::sqrt(-2 * std::log(1 - random.uniform(2 * i, 0, 1))) *
                std::cos(random.uniform(2 * i + 1, 0, 2 * std::numbers::pi));
  }
  std::vector<double> q(normal.size());
  std::vector<double> r(columns * columns);
  linalg::qr<double>({normal.data(), rows, columns}, {q.data(), rows, columns},
                     {r.data(), columns, columns});
  for (size_t i = 0; i < q.size(); ++i) {
    const size_t at = rows == layer.outputs ? i : i % columns * rows + i / columns;
    weights[at] = static_cast<float>(gain * q[i]);
  }
}

}  // namespace

Network initialise(const NetworkSpec& spec, Init init, std::uint64_t seed, bool random_biases) {
  Network network = initialise_uniform(spec, init, seed, random_biases);
  for (size_t l = 0; init == Init::orthogonal && l < spec.layers().size(); ++l) {
    const Layer& layer = spec.layers()[l];
    make_orthogonal(layer, l + 1 < spec.layers().size() ? std::numbers::sqrt2 : 1,
                    Random(seed, Stream::weights).fork(l).fork(0),
                    &network.parameters[layer.weights_at]);
  }
  return network;
}

}  // namespace mlptrain
