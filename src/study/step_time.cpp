#include "study/step_time.hpp"

#include <bit>
#include <cmath>

#include "kernels/simd/arrays.hpp"
#include "model/model.hpp"
#include "train/full_batch/needs.hpp"

namespace mlptrain {
namespace {

constexpr double barrier_round_seconds = 0.15e-6;  // One cache line from core to core.

// `work(count)` does something that many times. The median of five timings.
template <class Work>
double seconds_for_one(const Work& work, double least_seconds = 0.03) {
  std::vector<double> timings;
  for (size_t count = 1; timings.size() < 5;) {
    const Stopwatch watch;
    work(count);
    const double seconds = watch.seconds();
    if (seconds < least_seconds) {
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

// What each member of a group does in a staged sum: it reads a gradient's worth from their cache.
double measure_group_sum(size_t floats) {
  const Buffer slices(group_workers * round_up(floats / group_workers, line_floats));
  const std::span first = slices.span().first(slices.size() / group_workers);
  std::ranges::fill(slices.span(), 0.0F);
  return seconds_for_one([&](size_t count) {
    for (size_t i = 0; i < count; ++i) {
      simd::add_up(first.data(), first.size(), group_workers, first);
    }
  });
}

// How many times a staged step moves the size of the parameters to or from a node's memory.
double staged_transfers(size_t workers, size_t nodes) {
  constexpr size_t numa_domains = 2;
  const size_t groups = divide_up(workers, group_workers);
  const size_t sums = 2 * groups;          // Each group's is written and read.
  const size_t total = nodes > 1 ? 4 : 0;  // Written, sent, received and read.
  const size_t update = 6;                 // Weights and two moments are read and written.
  const size_t weights =
      2 * numa_domains + groups;  // Into each copy, and from there to each cache.
  return static_cast<double>(sums + total + update + weights);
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

// Random rows, with a class of 0.
Buffer random_rows(const Recipe& recipe, size_t width) {
  Buffer values(recipe.order.rows * width);
  const Random random(0, Stream::builtin_data);
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t column = i % width;
    const bool is_label =
        recipe.objective.loss == Loss::cross_entropy && column == recipe.spec.inputs();
    const bool is_weight =
        recipe.objective.has_row_weights && column + 1 + recipe.objective.partials.size() == width;
    values.data()[i] = is_label ? 0 : is_weight ? 1 : static_cast<float>(random.uniform(i, -1, 1));
  }
  return values;
}

// Levenberg-Marquardt takes a varying number of tries in a step. So it is timed on steps of one
// try, under a damping that never fails, and the count of work turns that into a typical step.
double measure_full_batch_step(Recipe recipe, const EngineOptions& engine,
                               double least_seconds = 0.03) {
  const double most_flops = 4e9 * least_seconds / 0.03;
  const double typical = full_batch_work(recipe).total();
  recipe.order = {recipe.order.rows, recipe.order.rows};
  while (recipe.order.rows > 64 && full_batch_work(recipe).total() > most_flops) {
    recipe.order.rows = recipe.order.batch_size = recipe.order.rows / 2;
  }
  recipe.optimizer.damping = 1e4 * static_cast<double>(recipe.order.rows * recipe.spec.outputs());
  recipe.optimizer.damping_decrease = 1;
  const size_t width = recipe.spec.inputs() + recipe.objective.columns(recipe.spec.outputs());
  const Buffer values = random_rows(recipe, width);
  const Deployment deployment = deploy(survey_site({}), engine, recipe);
  Trainer trainer(deployment, {{values.data(), recipe.order.rows, width}});
  const TrainingState start{.parameters = typical_parameters(recipe.spec)};
  constexpr size_t steps = 4;
  const double seconds = seconds_for_one(
      [&](size_t count) {
        for (size_t i = 0; i < count; ++i) {
          trainer.restore(start);
          trainer.advance({0, steps});
        }
      },
      least_seconds);
  return seconds / steps * typical / full_batch_work(recipe, 1).total();
}

// The strips of the factor are dealt out in turn, so the longest bounds the time. It has three
// times the mean work, and the others wait while its owner prepares each diagonal block.
StepTime forecast_full_batch_step(const Recipe& recipe, EngineOptions engine, size_t ranks,
                                  const Cluster& cluster) {
  const size_t on_node = std::min(ranks, cluster.cores_per_node);
  const size_t nodes = divide_up(ranks, on_node);
  const FullBatchWork work = full_batch_work(recipe);
  engine.threads = 1;
  const double seconds_per_flop = measure_full_batch_step(recipe, engine) / work.total();
  const double busiest =
      static_cast<double>(round_up(divide_up(recipe.order.rows, ranks), simd::line_grain)) /
      static_cast<double>(recipe.order.rows);
  const double of_factor =
      std::min(1.0, 1 / static_cast<double>(on_node) + 3 / static_cast<double>(work.strips));
  const auto vector_bytes = static_cast<double>(recipe.spec.parameter_count() * sizeof(double));
  const double barriers = work.barriers * static_cast<double>(std::bit_width(on_node - 1));
  StepTime time{.compute = seconds_per_flop * work.on_rows * std::min(1.0, busiest),
                .node = seconds_per_flop * (work.on_first_node * of_factor + work.serial) +
                        barriers * barrier_round_seconds};
  if (nodes > 1) {
    time.network =
        (work.summed_bytes > 0 ? allreduce_seconds(work.summed_bytes, nodes, cluster) : 0) +
        work.short_messages * allreduce_seconds(vector_bytes, nodes, cluster);
  }
  return time;
}

}  // namespace

// Small layers are bound by their activations and updates, and not by their products. The weights
// were fitted to 1,000 of tune's trials on Zen 4, whose times they give within 16% (one deviation).
double step_work(const Recipe& recipe) {
  if (recipe.is_full_batch()) {
    return recipe.step_flops();
  }
  const NetworkSpec& spec = recipe.spec;
  const bool skips_zeros = !Workload{spec, recipe.objective}.keeps_slopes();
  const auto first = static_cast<double>(spec.layers().front().weight_count());
  const auto inputs = static_cast<double>(spec.inputs());
  const double units = static_cast<double>(spec.units()) - inputs;
  const double per_row = 2 * first + (skips_zeros ? 0.4 : 1) * (spec.flops_per_row() - 4 * first) +
                         24 * inputs + (spec.dropout() > 0 ? 95 : 55) * units;
  const double rotations = recipe.optimizer.type->update_flops(spec);
  return static_cast<double>(recipe.order.batch_size * recipe.passes_per_row()) * per_row +
         0.5 * rotations +
         (rotations > 0 ? 1200 : 160) * static_cast<double>(spec.parameter_count());
}

double measure_step(Recipe recipe, const EngineOptions& engine, double least_seconds) {
  if (recipe.is_full_batch()) {
    return measure_full_batch_step(recipe, engine, least_seconds);
  }
  // A larger batch costs the same for each row, and more rows than this only miss the same caches.
  constexpr size_t most_batch = 1024;
  constexpr size_t most_floats = size_t{1} << 23;
  const size_t width = recipe.spec.inputs() + recipe.objective.columns(recipe.spec.outputs());
  const double asked = recipe.step_flops();
  const size_t batch = std::min(recipe.order.batch_size, most_batch);
  recipe.order = {
      std::max<size_t>(1, std::min(recipe.order.rows, most_floats / width) / batch) * batch, batch};
  recipe.tile_rows = std::min(recipe.tile_rows, batch);
  recipe.optimizer.learning_rate = 0;

  const Buffer values = random_rows(recipe, width);
  const Deployment deployment = deploy(survey_site({}), engine, recipe);
  Trainer trainer(deployment, {{values.data(), recipe.order.rows, width}});
  trainer.restore({.parameters = typical_parameters(recipe.spec)});
  size_t step = 0;
  const double seconds = seconds_for_one(
      [&](size_t count) {
        trainer.advance({step, step + count});
        step += count;
      },
      least_seconds);
  return seconds * asked / recipe.step_flops();
}

StepTime forecast_step(const Recipe& recipe, const EngineOptions& engine, size_t ranks,
                       const Cluster& cluster) {
  if (recipe.is_full_batch()) {
    return forecast_full_batch_step(recipe, engine, ranks, cluster);
  }
  const size_t on_node = std::min(ranks, cluster.cores_per_node);
  const size_t nodes = divide_up(ranks, on_node);
  Recipe one_rank = recipe;
  one_rank.order.batch_size = recipe.slots_of({0, 1}, ranks).size();
  EngineOptions one_thread = engine;
  one_thread.threads = 1;
  const double alone = measure_step(one_rank, one_thread);
  const size_t floats = round_up(recipe.spec.parameter_count(), line_floats);
  const double update = std::min(
      alone, measure_update(recipe, floats) +
                 alone * recipe.optimizer.type->update_flops(recipe.spec) / one_rank.step_flops());
  const auto bytes = static_cast<double>(floats * sizeof(float));

  const bool pooled = would_pool(recipe, choose_kernels(recipe, engine, ranks).first, on_node,
                                 one_rank.order.batch_size);
  const bool staged = !pooled && would_stage(recipe, on_node, floats);
  const bool overlapped = engine.overlap && !pooled && floats >= large_gradient_floats;
  const auto buckets = static_cast<double>(bucket_count(floats));
  // A pool's ranks each fetch the new weights. Others write a gradient, which is read again.
  const double transfers = staged         ? staged_transfers(on_node, nodes)
                           : on_node == 1 ? 0
                                          : static_cast<double>(on_node) * (pooled ? 1 : 2);
  const double meetings = (nodes > 1 ? 4 : 2) + buckets * ((staged ? 2 : 0) + (overlapped ? 2 : 0));
  const double barriers = meetings * static_cast<double>(std::bit_width(on_node - 1));
  // An update by matrices is shared out by their lines, a cache line's worth at a time.
  const size_t updaters = recipe.optimizer.type->update_flops(recipe.spec) > 0
                              ? std::min(on_node, divide_up(recipe.spec.widest(), line_floats))
                              : on_node;
  StepTime time{.compute = alone - update + update / static_cast<double>(updaters),
                .node = barriers * barrier_round_seconds +
                        transfers * bytes / cluster.memory_bandwidth +
                        (staged ? measure_group_sum(floats) : 0)};
  if (nodes > 1 && recipe.tile_rows > 0) {  // Up the tree and down again.
    time.network = 2 * static_cast<double>(std::bit_width(nodes - 1)) *
                   (cluster.latency + bytes / cluster.bandwidth);
  } else if (nodes > 1 && overlapped) {  // The gradient is a third of the computation.
    const double each = allreduce_seconds(bytes / buckets, nodes, cluster);
    time.network = each + (buckets - 1) * std::max(0.0, each - time.compute / 3 / buckets);
  } else if (nodes > 1) {
    time.network = allreduce_seconds(bytes, nodes, cluster);
  }
  return time;
}

}  // namespace mlptrain
