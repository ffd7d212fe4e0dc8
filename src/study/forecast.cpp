#include "study/forecast.hpp"

#include "config/sweep.hpp"
#include "dataset/catalog.hpp"
#include "study/study.hpp"
#include "train/full_batch/needs.hpp"

namespace mlptrain {
namespace {

constexpr double program_bytes = 25e6;
constexpr double least_useful_efficiency = 0.5;

double bytes_per_node(const Config& config, const Plan& plan, const Recipe& recipe,
                      const Estimate& estimate, size_t models_at_once) {
  double data = static_cast<double>(plan.data.floats() * sizeof(float) *
                                    std::max<size_t>(1, config.validation.folds)) /
                static_cast<double>(std::min(config.data.shards, estimate.nodes));
  data = config.data.memory_budget > 0 ? std::min(data, config.data.memory_budget) : data;
  const auto ranks = static_cast<double>(divide_up(estimate.ranks, estimate.nodes));
  const auto rows =
      static_cast<double>(divide_up(estimate.batch_size * models_at_once, estimate.ranks));
  const double replicas = std::min(ranks, static_cast<double>(models_at_once));
  const double scratch =
      recipe.is_full_batch()
          ? replicas * full_batch_memory(recipe).bytes(ranks / replicas)
          : ranks * 3 * rows * static_cast<double>(recipe.spec.units() * sizeof(float));
  return data + network_floats(recipe, replicas, ranks, true) * sizeof(float) + scratch +
         ranks * program_bytes;
}

// Powers of two while they are small, and then of four.
std::vector<size_t> counts_up_to(size_t ranks) {
  std::vector<size_t> counts;
  for (size_t count = 1; count < ranks; count *= count < 16 ? 2 : 4) {
    counts.push_back(count);
  }
  counts.push_back(ranks);
  return counts;
}

}  // namespace

Forecast forecast(const Config& config, size_t ranks, const Cluster& cluster) {
  Config first = candidate_config(config, 0);
  expand_files(first);
  Dataset dataset = load_dataset(first, true);
  const Site here = survey_site({});
  if (dataset.catalog && first.train.loss == Loss::cross_entropy) {
    dataset.schema.classes = find_classes(here, first, dataset.schema);
  }
  const DatasetSizes sizes = dataset.sizes(first);
  const Recipe own = first_plan(first, sizes, 1).recipe(first);
  Forecast result{own.spec};
  EngineOptions engine = first.engine;
  engine.threads = 1;
  const double step_alone = measure_step(own, engine);

  const double bytes = static_cast<double>(sizes.floats() * sizeof(float));
  const bool is_catalogued = dataset.catalog && is_kept_in_files(first.data, bytes);
  const size_t members = count_candidates(config) * config.ensemble_members *
                         std::max<size_t>(1, config.validation.folds);
  for (const size_t count : counts_up_to(ranks)) {
    const size_t nodes = divide_up(count, cluster.cores_per_node);
    const size_t groups =
        count_groups(members, count, nodes, is_catalogued ? first.data.shards : 0);
    const size_t each = count / groups;
    const Plan plan = first_plan(first, sizes, each);
    const Recipe recipe = plan.recipe(first);
    Estimate estimate{.ranks = count,
                      .nodes = nodes,
                      .threads = 1,
                      .batch_size = plan.pins.batch_size,
                      .steps = plan.steps(first),
                      .models_in_turn = divide_up(members, groups),
                      .is_measured = count <= here.share.cores && groups == 1};
    if (each <= here.share.cores) {
      const BackendKind backend = choose_kernels(recipe, engine, each).first;
      const size_t cores = count == ranks ? std::max<size_t>(1, here.share.cores / count) : 1;
      estimate.threads = first.engine.threads > 0 ? first.engine.threads
                                                  : useful_threads(recipe, backend, each, cores);
      engine.threads = each * estimate.threads;
      estimate.step.compute = engine.threads == 1 ? step_alone : measure_step(recipe, engine);
    } else {
      estimate.step = forecast_step(recipe, engine, each, cluster);
    }
    const double core_seconds =
        estimate.step.total() *
        static_cast<double>(count * estimate.threads * estimate.models_in_turn);
    estimate.efficiency = step_alone / static_cast<double>(own.order.batch_size) *
                          static_cast<double>(estimate.batch_size * members) / core_seconds;
    estimate.bytes_per_node = bytes_per_node(first, plan, recipe, estimate, groups);
    result.recommended = estimate.efficiency >= least_useful_efficiency ? result.estimates.size()
                                                                        : result.recommended;
    result.estimates.push_back(estimate);
  }
  return result;
}

}  // namespace mlptrain
