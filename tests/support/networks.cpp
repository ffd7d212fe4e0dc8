#include "support/networks.hpp"

#include <cmath>
#include <random>

#include "formats/open.hpp"

namespace mlptrain::test {

Problem::Problem(const NetworkSpec& spec, Objective aim, size_t count, std::uint64_t seed)
    : network(initialise(spec, Init::he, seed)), objective(std::move(aim)) {
  std::mt19937_64 random(seed);
  const auto draw = [&] { return static_cast<float>(random() % 20001) / 10000 - 1; };
  for (const Layer& layer : spec.layers()) {
    std::generate_n(&network.parameters[layer.biases_at()], layer.outputs,
                    [&] { return draw() / 4; });
  }
  const size_t width = spec.inputs() + objective.columns(spec.outputs());
  values.resize(count * width);
  table = {values.data(), count, width};
  std::generate_n(values.data(), values.size(), draw);
  for (size_t row = 0; row < count; ++row) {
    if (objective.loss == Loss::cross_entropy) {
      table.row(row)[spec.inputs()] = static_cast<float>(random() % spec.outputs());
    }
    rows.push_back(table.row(row));
  }
}

Recipe Problem::recipe(size_t batch_size) const {
  return {network.spec,
          objective,
          {table.rows, batch_size, Shuffle::epoch, false, 7},
          {.type = optimizer,
           .learning_rate = 1e-3,
           .beta1 = 0.9,
           .beta2 = 0.999,
           .epsilon = 1e-8,
           .ema_decay = ema_decay,
           .damping = 1e-3,
           .damping_decrease = 0.33,
           .damping_increase = 4,
           .geodesic = true},
          tile_rows};
}

Deployment Problem::deployed(const EngineOptions& engine, size_t batch_size,
                             const Communicator& world, const Communicator& host) const {
  return deploy({world, host, share_host(world, host)}, engine, recipe(batch_size));
}

std::vector<float> Problem::trained(const Deployment& deployment, size_t steps) const {
  Trainer trainer(deployment, {table});
  trainer.restore({.parameters = network.parameters});
  trainer.advance({0, steps});
  return trainer.snapshot({}).parameters;
}

Loaded load(const std::string& file, const std::vector<std::string>& inputs,
            const std::vector<std::string>& targets, const std::string& targets_file) {
  const std::vector<Part> parts =
      targets_file.empty() ? parts_of({file}, {}) : parts_of({file}, {targets_file});
  Sources sources(parts.front());
  Loaded loaded{choose_columns(sources, {inputs, targets}).schema, {}};
  RowReader reader(parts, std::move(sources), loaded.schema);
  for (Block block = reader.next(); block.rows > 0; block = reader.next()) {
    loaded.values.insert(loaded.values.end(), block.values, block.row(block.rows));
  }
  return loaded;
}

double largest_difference(std::span<const float> a, std::span<const float> b) {
  double largest = a.size() == b.size() ? 0 : INFINITY;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const double difference = std::abs(a[i] - b[i]);
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

double relative_error(std::span<const float> found, std::span<const float> expected) {
  double error = found.size() == expected.size() ? 0 : INFINITY;
  double norm = 0;
  for (size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    error += std::pow(found[i] - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

}  // namespace mlptrain::test
