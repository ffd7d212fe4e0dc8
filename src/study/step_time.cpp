#include "study/step_time.hpp"

#include <bit>
#include <cmath>

#include "model/model.hpp"

namespace mlptrain {
namespace {

constexpr double barrier_round_seconds = 0.15e-6;  // One cache line from core to core.

// `work(count)` does something that many times. The median of five timings, each of 30 ms or more.
template <class Work>
double seconds_for_one(const Work& work) {
  std::vector<double> timings;
  for (size_t count = 1; timings.size() < 5;) {
    const Stopwatch watch;
    work(count);
    const double seconds = watch.seconds();
    if (seconds < 0.03) {
      count *= 2;
    } else {
      timings.push_back(seconds / static_cast<double>(count));
    }
  }
  std::sort(timings.begin(), timings.end());
  return timings[timings.size() / 2];
}

// The part of a step that a node's ranks share out: the optimizer on all of a gradient. Adam stands
// in for one that is not elementwise.
double measure_update(const Recipe& recipe, size_t floats) {
  using Make = OptimizerType::MakeElementwise;
  const OptimizerType* type = recipe.optimizer.type;
  type = std::holds_alternative<Make>(type->make) ? type : &adam_optimizer;
  std::vector<std::vector<float>> arrays(2, std::vector(floats, 1.0F));
  OptimizerContext context{recipe.optimizer, arrays[1].data(), {}, arrays[1].data()};
  for (const StateArray& array : type->state(recipe.spec)) {
    context.state.push_back(arrays.emplace_back(std::max(floats, array.size), 1.0F).data());
  }
  const std::unique_ptr<ElementwiseOptimizer> optimizer = std::get<Make>(type->make)(context);
  optimizer->begin_step({});
  return seconds_for_one([&](size_t count) {
    for (size_t i = 0; i < count; ++i) {
      optimizer->update(0, arrays[0]);
    }
  });
}

// A step's time depends on how many ReLUs give zero. With new weights it is half of them, and in a
// trained network nearer 60%, which these biases bring about.
std::vector<float> typical_parameters(const NetworkSpec& spec) {
  std::vector<float> parameters = initialise(spec, Init::he, 0).parameters;
  for (const Layer& layer : spec.layers()) {
    std::fill_n(&parameters[layer.biases_at()], layer.outputs, -0.1F);
  }
  return parameters;
}

// By halving and doubling, or by exchanging all of it in each round if that is quicker. Nodes
// beyond a power of two first hand theirs in, and get the result back.
double allreduce_seconds(double bytes, size_t nodes, const Cluster& cluster) {
  const auto rounds = static_cast<double>(std::bit_width(nodes) - 1);
  const double whole = bytes / cluster.bandwidth;
  const double extra = std::has_single_bit(nodes) ? 0 : 2 * (cluster.latency + whole);
  return extra + std::min(rounds * (cluster.latency + whole),
                          2 * (rounds * cluster.latency + whole * (1 - std::exp2(-rounds))));
}

}  // namespace

double measure_step(Recipe recipe, const EngineOptions& engine) {
  // A larger batch costs the same for each row, and more rows than this only miss the same caches.
  constexpr size_t most_batch = 1024;
  constexpr size_t most_floats = size_t{1} << 23;
  const size_t width = recipe.spec.inputs() + recipe.objective.columns(recipe.spec.outputs());
  const size_t asked = recipe.order.batch_size;
  const size_t batch = std::min(asked, most_batch);
  recipe.order = {
      std::max<size_t>(1, std::min(recipe.order.rows, most_floats / width) / batch) * batch, batch};
  recipe.tile_rows = std::min(recipe.tile_rows, batch);
  recipe.optimizer.learning_rate = 0;

  const Buffer values(recipe.order.rows * width);
  const Random random(0, Stream::builtin_data);
  for (size_t i = 0; i < values.size(); ++i) {
    const bool is_label =
        recipe.objective.loss == Loss::cross_entropy && i % width == recipe.spec.inputs();
    values.data()[i] = is_label ? 0 : static_cast<float>(random.uniform(i, -1, 1));
  }
  const Deployment deployment = deploy(survey_site({}), engine, recipe);
  Trainer trainer(deployment, {{values.data(), recipe.order.rows, width}});
  trainer.restore({.parameters = typical_parameters(recipe.spec)});
  size_t step = 0;
  const double seconds = seconds_for_one([&](size_t count) {
    trainer.advance({step, step + count});
    step += count;
  });
  return seconds * static_cast<double>(asked) / static_cast<double>(batch);
}

StepTime forecast_step(const Recipe& recipe, const EngineOptions& engine, size_t ranks,
                       const Cluster& cluster) {
  const size_t on_node = std::min(ranks, cluster.cores_per_node);
  const size_t nodes = divide_up(ranks, on_node);
  Recipe one_rank = recipe;
  one_rank.order.batch_size = recipe.slots_of({0, 1}, ranks).size();
  EngineOptions one_thread = engine;
  one_thread.threads = 1;
  const double alone = measure_step(one_rank, one_thread);
  const size_t floats = round_up(recipe.spec.parameter_count(), line_floats);
  const double update = std::min(alone, measure_update(recipe, floats));
  const auto bytes = static_cast<double>(floats * sizeof(float));

  const Workload workload{recipe.spec, recipe.objective, one_rank.order.batch_size};
  const bool pooled =
      would_pool(recipe, choose_backend(engine.backend, workload), on_node, workload.rows);
  // A pool's ranks each fetch the new weights. Others write a gradient, which is read again.
  const double traffic = on_node == 1 ? 0 : static_cast<double>(on_node) * bytes * (pooled ? 1 : 2);
  const double barriers = (nodes > 1 ? 4 : 2) * static_cast<double>(std::bit_width(on_node - 1));
  StepTime time{.compute = alone - update + update / static_cast<double>(on_node),
                .node = barriers * barrier_round_seconds + traffic / cluster.memory_bandwidth};
  if (nodes > 1 && recipe.tile_rows > 0) {  // Up the tree and down again.
    time.network = 2 * static_cast<double>(std::bit_width(nodes - 1)) *
                   (cluster.latency + bytes / cluster.bandwidth);
  } else if (nodes > 1) {
    time.network = allreduce_seconds(bytes, nodes, cluster);
  }
  return time;
}

}  // namespace mlptrain
