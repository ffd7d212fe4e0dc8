#include "job/forecast.hpp"

#include "config/members.hpp"
#include "run/cataloguing.hpp"
#include "run/plan.hpp"

namespace mlptrain {
namespace {

constexpr double program_bytes = 25e6;
constexpr double least_useful_efficiency = 0.5;

double bytes_per_node(const Config& config, const Plan& plan, const NetworkSpec& spec,
                      const Outlook& outlook, size_t models_at_once) {
  double data = static_cast<double>(plan.table_floats() * sizeof(float)) /
                static_cast<double>(std::min(config.data.shards, outlook.nodes));
  data = config.data.memory_budget > 0 ? std::min(data, config.data.memory_budget) : data;
  const auto ranks = static_cast<double>(divide_up(outlook.ranks, outlook.nodes));
  const auto rows =
      static_cast<double>(divide_up(outlook.batch_size * models_at_once, outlook.ranks));
  const double replicas = std::min(ranks, static_cast<double>(models_at_once));
  const double floats = network_floats(spec, replicas, ranks, true) +
                        ranks * 3 * rows * static_cast<double>(spec.units());
  return data + floats * sizeof(float) + ranks * program_bytes;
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
  Config first = member_config(config, 0);
  expand_files(first);
  Dataset dataset = load_dataset(first, true);
  const Site here = survey_site({});
  if (dataset.catalog && first.train.loss == Loss::cross_entropy) {
    dataset.schema.classes = find_classes(here, first, dataset.schema);
  }
  Forecast result{dataset.spec(first)};
  EngineOptions engine = first.engine;
  engine.threads = 1;
  const Recipe own = first_plan(first, dataset, 1).recipe(first, result.spec);
  const double step_alone = measure_step(own, engine);

  const size_t members = count_members(config);
  for (const size_t count : counts_up_to(ranks)) {
    const size_t groups = std::min(count, members);
    const size_t each = count / groups;
    const Plan plan = first_plan(first, dataset, each);
    const Recipe recipe = plan.recipe(first, result.spec);
    Outlook outlook{.ranks = count,
                    .nodes = divide_up(count, cluster.cores_per_node),
                    .threads = 1,
                    .batch_size = plan.pins.batch_size,
                    .steps = plan.steps(first),
                    .models_in_turn = divide_up(members, groups),
                    .is_measured = each <= here.share.cores};
    if (outlook.is_measured) {
      const BackendKind backend = choose_backend(
          engine.backend, {result.spec, recipe.objective, divide_up(outlook.batch_size, each)});
      const size_t cores = count == ranks ? std::max<size_t>(1, here.share.cores / count) : 1;
      outlook.threads = first.engine.threads > 0
                            ? first.engine.threads
                            : useful_threads(recipe.demand(), backend, each, cores);
      engine.threads = each * outlook.threads;
      outlook.step.compute = engine.threads == 1 ? step_alone : measure_step(recipe, engine);
    } else {
      outlook.step = forecast_step(recipe, engine, each, cluster);
    }
    const double core_seconds = outlook.step.total() * static_cast<double>(count * outlook.threads *
                                                                           outlook.models_in_turn);
    outlook.efficiency = step_alone / static_cast<double>(own.order.batch_size) *
                         static_cast<double>(outlook.batch_size * members) / core_seconds;
    outlook.bytes_per_node = bytes_per_node(first, plan, result.spec, outlook, groups);
    result.recommended =
        outlook.efficiency >= least_useful_efficiency ? result.outlooks.size() : result.recommended;
    result.outlooks.push_back(outlook);
  }
  return result;
}

}  // namespace mlptrain
