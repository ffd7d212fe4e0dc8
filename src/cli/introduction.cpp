#include "cli/console.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/print.hpp"
#include "config/like.hpp"
#include "config/sweep.hpp"
#include "formats/files.hpp"

namespace mlptrain::cli {
namespace {

std::string describe_training(const Recipe& recipe, size_t steps) {
  constexpr std::array schedules{"", " with cosine decay", " with cuts in steps",
                                 " with cuts on plateaus"};
  if (recipe.is_full_batch()) {
    return fmt::format("{} on all rows, {}, {}{}", count_of(steps, "step"),
                       loss_name(recipe.objective.loss), recipe.optimizer.type->title,
                       recipe.optimizer.type->uses_jacobian && recipe.optimizer.bayesian
                           ? " with Bayesian regularisation"
                           : "");
  }
  const double epochs =
      static_cast<double>(steps) / static_cast<double>(recipe.order.steps_per_epoch());
  return fmt::format("{} of {} ({:.4g} epochs), {}, {} at {:g}{}", count_of(steps, "step"),
                     count_of(recipe.order.batch_size, "row"), epochs,
                     loss_name(recipe.objective.loss), recipe.optimizer.type->title,
                     recipe.optimizer.learning_rate,
                     schedules.at(static_cast<size_t>(recipe.optimizer.schedule)));
}

std::string describe_engine(const Deployment& deployment) {
  const size_t nodes = deployment.topology.nodes;
  const size_t domains = deployment.domains.count();
  const size_t tile = deployment.recipe.tile_rows;
  return fmt::format(
      "{} x {}{}{}, back end {} ({}){}", count_of(deployment.topology.world.size(), "rank"),
      count_of(deployment.threads, "thread"), nodes > 1 ? " on " + count_of(nodes, "node") : "",
      domains > 1 ? " with " + count_of(domains, "NUMA domain") : "", deployment.backend->name(),
      deployment.backend->kernels(),
      tile > 0 ? ", reproducible in tiles of " + count_of(tile, "row") : "");
}

std::string describe_job(const StartInfo& start) {
  const Config& config = start.config;
  const std::string ranks =
      fmt::format("on {} in {}", count_of(start.ranks, "rank"), count_of(start.groups, "group"));
  if (const Search* search = start.search) {
    return fmt::format("a search of {} for {} data, with {}, {}",
                       count_of(search->candidates.size(), "setting"),
                       search->is_smooth ? "smooth" : "noisy",
                       search->folds > 1 ? count_of(search->folds, "fold") : "one split", ranks);
  }
  const size_t members = config.ensemble_members;
  const size_t folds = config.validation.folds;
  const size_t trials = start.trials / std::max<size_t>(1, folds);
  return fmt::format("{} of {}{}{}, {}", config.searches() ? "a sweep" : "an ensemble",
                     members > 1 && members < trials
                         ? fmt::format("{} of {}", count_of(trials / members, "ensemble"), members)
                         : count_of(trials, "member"),
                     folds > 0 ? fmt::format(" on each of {} folds", folds) : "",
                     config.searches() && config.sweep.halving ? ", with halving" : "", ranks);
}

std::vector<std::string> explain_like(const StartInfo& start) {
  const Config& config = start.config;
  if (config.like == Like::none || is_swept(config, "like") || config.tunes()) {
    return {};
  }
  const Order& order = start.recipe.order;
  const std::vector<std::string> changes = changes_by_like(config);
  std::vector<std::string> lines{
      fmt::format("{} {}", like_names.at(static_cast<size_t>(config.like)),
                  changes.empty() ? "changes nothing that the config leaves open"
                                  : fmt::format("sets {}", fmt::join(changes, ", ")))};
  if (const size_t left_over = order.drop_last ? order.rows % order.batch_size : 0; left_over > 0) {
    lines.push_back(fmt::format(
        "{} of {} {}.", with_commas(left_over), count_of(order.rows, "row"),
        order.shuffle == Shuffle::epoch ? "are left out of each epoch" : "are never trained on"));
  }
  if (order.shuffle != Shuffle::epoch && !start.recipe.is_full_batch()) {
    lines.push_back(
        fmt::format("Every epoch has the same batches{}.",
                    order.shuffle == Shuffle::never ? ", in the order of the file" : ""));
  }
  if (config.data.scale == Scale::none && !start.dataset.parent) {
    lines.emplace_back("Inputs and targets are not scaled, so the loss is in your units.");
  }
  if (config.optimizer.l2 > 0 && !config.optimizer.l2_per_row) {
    lines.emplace_back("The penalty on the weights keeps the loss from falling very low.");
  }
  return lines;
}

void warn_of_waste(const StartInfo& start, const Deployment& deployment, Logger& logger) {
  const size_t ranks = deployment.topology.world.size();
  if (const size_t busy = deployment.busy_ranks();
      busy < ranks && !deployment.recipe.is_full_batch()) {
    const size_t tile = deployment.recipe.tile_rows;
    logger.warn(fmt::format(
        "a batch of {} leaves {} of {} ranks with none. {} would serve. To use the rest, {}let the "
        "batch grow with train.min_rows_per_rank, or train {}.",
        tile > 0 ? count_of(busy, "tile") : count_of(deployment.recipe.order.batch_size, "row"),
        with_commas(ranks - busy), with_commas(ranks), count_of(busy * start.groups, "rank"),
        tile > 1 ? "lower train.tile_rows, " : "",
        start.trials > 1 ? "more members" : "an ensemble or a sweep"));
  }
  if (deployment.crowded) {
    logger.warn(
        "there are more threads than cores to run them, which is slow. Use fewer ranks or threads, "
        "or let each rank have more cores.");
  }
  if (deployment.short_of_sharing || start.lacks_shared_memory) {
    logger.warn(
        "/dev/shm is too small, so each rank keeps its own copy of the network and the data. "
        "Enlarge it; in Docker, that is --shm-size.");
  }
  if (deployment.declined_bf16) {
    logger.warn(
        "this run uses float32, since bf16 would not be faster. It needs AMX or AMD's AVX512-BF16, "
        "100,000 parameters, an optimizer that takes batches, and 128 rows for each rank, or for "
        "each tile with engine.reproducible. With ReLU on AMD, it may need 256. Leave "
        "engine.backend at \"auto\".");
  }
  if (deployment.backend->is_unoptimised()) {
    logger.warn("oneDNN has no optimised kernel for a layer here. Try engine.backend = \"fused\".");
  }
  if (const OptimizerOptions& optimizer = start.recipe.optimizer;
      !start.recipe.is_full_batch() && start.search == nullptr &&
      optimizer.schedule == Schedule::cosine && optimizer.final_learning_rate == 0 &&
      start.trial_steps > optimizer.schedule_steps) {
    logger.warn(
        fmt::format("the cosine schedule reaches a rate of 0 at step {}, so later steps change "
                    "nothing. To train on, start a new run with model.init_from.",
                    with_commas(optimizer.schedule_steps)));
  }
}

}  // namespace

void introduce(const StartInfo& start, Logger& logger) {
  const auto line = [&](const char* label, const std::string& text) {
    logger.note(fmt::format("{:<10}{}", label, text));
  };
  const Order& order = start.recipe.order;
  line("Data",
       fmt::format("{}: {} for training, {} for validation", start.dataset.name,
                   count_of(order.rows, "row"), with_commas(start.dataset.validation_rows)));
  if (order.shards > 1 || order.window > 0) {
    line("Order",
         count_of(order.shards, "shard") +
             (order.window > 0 ? ", shuffled in windows of " + count_of(order.window_rows(), "row")
                               : ""));
  }
  for (const std::string& note : start.dataset.notes) {
    line("Lines", note);
  }
  line("Columns", describe_schema(start.dataset.schema));
  if (!start.config.searches()) {
    line("Network", describe_network(start.recipe.spec));
    line("Training", describe_training(start.recipe, start.trial_steps));
  }
  const bool has_members = start.config.has_members();
  if (has_members) {
    line("Job", describe_job(start));
  } else if (start.deployment != nullptr) {
    line("Engine", describe_engine(*start.deployment));
  }
  const std::string resuming =
      has_members ? fmt::format(", resuming with {} done", count_of(start.ended_trials, "member"))
                  : ", resuming from step " + with_commas(start.steps_taken);
  line("Run", shown(start.folder) + (start.steps_taken > 0 ? resuming : ""));
  if (start.deployment != nullptr) {
    warn_of_waste(start, *start.deployment, logger);
  }
  if (start.search != nullptr && start.ranks == 1 && start.cores > 1) {
    logger.note(fmt::format("Each trial takes one core. With mpirun -n {0}, {0} run at once.",
                            start.cores));
  } else if (start.search != nullptr && start.groups > 2 * start.search->trials) {
    logger.warn(fmt::format("{} leave most of {} idle. Raise --trials, or give --time.",
                            count_of(start.search->trials, "trial"),
                            count_of(start.ranks, "rank")));
  }
  const char* label = "Like";
  for (const std::string& text : explain_like(start)) {
    line(std::exchange(label, ""), text);
  }
}

}  // namespace mlptrain::cli
