#include "study/tune/search.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "config/like.hpp"
#include "dataset/catalog.hpp"
#include "parallel/agreement.hpp"
#include "study/choose_recipe.hpp"
#include "study/column_advice.hpp"
#include "study/step_time.hpp"
#include "study/study.hpp"
#include "study/tune/rungs.hpp"
#include "study/tune/space.hpp"

namespace mlptrain {
namespace {

constexpr size_t least_rows = 6;
// More held-out rows than this add nothing to a score, so a larger table has a single split.
constexpr size_t most_held_rows = 20'000;
constexpr size_t most_folded_rows = 100'000;

constexpr size_t timed_candidates = 11;
// What is left of the time after loading the folds, and for choosing the blend and writing it.
constexpr double trained_share = 0.95;
// With less time, trials get shorter and not fewer.
constexpr double least_timed_trials = 12;

// What every rank needs to time a candidate.
struct TimedCandidate {
  Choices choices;
  DatasetSizes sizes;

  void serialize(auto& archive) { archive(choices, sizes); }
};

// The seconds for one unit of `step_work`. All ranks are timed at once, as they will train.
double measure_speed(const Communicator& world, const Config& config,
                     std::vector<TimedCandidate> candidates) {
  world.broadcast(candidates);
  std::array sums{0.0, 0.0};
  for (size_t i = world.rank(); i < std::max(candidates.size(), world.size()); i += world.size()) {
    const TimedCandidate& candidate = candidates[i % candidates.size()];
    try {
      const Config own = with_choices(config, candidate.choices);
      const Recipe recipe = first_plan(own, candidate.sizes, 1).recipe(own);
      sums[0] += measure_step(recipe, own.engine, 0.008) / step_work(recipe);
      sums[1] += 1;
    } catch (const Error&) {  // Its trial will say why it cannot run.
      continue;
    }
  }
  world.sum(sums);
  return sums[1] > 0 ? sums[0] / sums[1] : 1e-11;
}

// Rank 0's part.
class Planner {
 public:
  Planner(const Config& config, Logger& logger)
      : config_(config), logger_(logger), space_{config} {}

  void examine_data(const Site& alone) {
    Config first = candidate_config(config_, 0);
    first.data.bins = first.validation.folds = 0;
    first.validation.fraction = 0;
    expand_files(first);
    const std::vector<std::string> logs = choose_logarithms(first);
    Dataset dataset = load_dataset(first, true);
    if (dataset.catalog && first.train.loss == Loss::cross_entropy) {
      dataset.schema.classes = find_classes(alone, first, dataset.schema);
    }
    space_.sizes = dataset.sizes(first);
    const size_t rows = dataset.training_rows;
    const auto bytes = static_cast<double>(space_.sizes.floats() * sizeof(float));
    const bool is_catalogued = dataset.catalog && is_kept_in_files(first.data, bytes);
    shards_ = is_catalogued ? first.data.shards : 0;
    name_ = dataset.name;
    dataset.table = Table(0, 0);  // The trial fits load their own rows.
    choose_split(rows, dataset.groups.count());
    if (!logs.empty()) {
      space_.shared["data.log"] =
          config::parse_value(config::toml_list(logs)).value_or(config::Value{});
    }

    space_.usual = noisy_kinds.data();
    if (!is_catalogued) {
      fits_.emplace(first, rows, space_.sizes.inputs, space_.sizes.outputs, nullptr);
    }
    if (fits_ && first.data.pca == 0 && space_.sizes.partials.empty()) {
      space_.ramps = [this](size_t bins) { return fits_->ramps(bins); };
    }
    if (is_given(config_, "optimizer.name")) {
      space_.usual = first.optimizer.type->is_full_batch() ? nullptr : &noisy_kinds.at(1);
    } else if (fits_) {
      space_.usual = choose_recipe(*fits_, rows, probing_effort()).noisy;
      space_.usual =
          space_.usual == nullptr && !allows_lm(config_) ? &noisy_kinds.at(2) : space_.usual;
    }
    work_ = config_.tune.work > 0 ? config_.tune.work : space_.usual_work();
    trials_ = config_.tune.trials;
  }

  [[nodiscard]] std::vector<TimedCandidate> timed() const {
    std::vector<TimedCandidate> found;
    for (const Settings& candidate : space_.draw(timed_candidates, work_)) {
      const Choices choices = space_.choices_of(candidate);
      const Config own = with_choices(config_, choices);
      if (found.empty() || own.optimizer.type->is_full_batch() == (space_.usual == nullptr)) {
        found.push_back({choices, space_.sizes_for(own)});
      }
    }
    return found;
  }

  [[nodiscard]] size_t shards() const { return shards_; }

  // More time buys more trials, and longer ones by its cube root. `lanes` trials run at once, so
  // their count is a multiple of that, and if it can be, of the folds.
  void fit_into(double seconds, size_t lanes, double seconds_per_work) {
    const double budget =
        std::max(0.0, seconds) * static_cast<double>(lanes) / seconds_per_work / work_per_trial;
    const bool has_own_length = config_.tune.work > 0 || is_given(config_, "train.steps");
    work_ = has_own_length ? mean_work(work_) : work_;
    const double usual = work_;
    if (trials_ == 0) {
      const double fitting = budget / usual;
      const double wanted =
          has_own_length ? fitting
          : fitting < least_timed_trials
              ? least_timed_trials
              : least_timed_trials * std::pow(fitting / least_timed_trials, 2.0 / 3);
      const size_t common = std::lcm(lanes, space_.folds);
      const size_t unit = has_own_length                              ? std::min(lanes, most_tuned)
                          : static_cast<double>(common) <= 2 * wanted ? common
                                                                      : std::min(lanes, most_tuned);
      trials_ = unit * count_within(wanted + 0.5 * static_cast<double>(unit),
                                    static_cast<double>(unit), 1, most_tuned / unit);
    }
    if (!has_own_length) {  // Far longer trials would only overfit.
      work_ = std::clamp(budget / static_cast<double>(std::max(trials_, lanes)), 1e6, 100 * usual);
    }
    const auto forecast = [&] {
      const double lengths =
          std::max({work_per_trial * static_cast<double>(std::max(trials_, lanes)),
                    static_cast<double>(space_.folds)});
      return lengths * mean_work(work_) * seconds_per_work / static_cast<double>(lanes);
    };
    const double time = config_.tune.time;
    if (config_.tune.trials == 0 && forecast() > std::max(0.0, seconds) + 0.15 * time) {
      trials_ = std::min<size_t>(trials_, 3);
    }
    announce(time - seconds + forecast());
  }

  Search finish() {
    Search search{trials_, space_.folds, work_, space_.usual == nullptr};
    search.shared = space_.shared;
    search.candidates = space_.draw(trials_, work_);
    if (2 * search.candidates.size() < trials_) {
      logger_.warn(
          fmt::format("the config's own keys and sweep leave only {} to try. Remove keys from it, "
                      "or give tune the data file.",
                      count_of(search.candidates.size(), "setting")));
    }
    if (is_given(config_, "train.steps")) {
      search.work = mean_work(work_);
    }
    return search;
  }

 private:
  // Puts them in the config too. Rank 0 would take too long over data that it may not hold.
  std::vector<std::string> choose_logarithms(Config& first) const {
    if (is_given(config_, "data.log") || !first.model.init_from.empty() || first.data.shards > 1 ||
        first.data.shuffle_window > 0 || first.data.memory_budget > 0) {
      return {};
    }
    const LogAdvice advice = advise_logarithms(first);
    if (!advice.log.empty()) {
      logger_.note(
          fmt::format("The values of {} span decades, so the networks see their logarithms.",
                      quote_list(advice.log)));
    }
    if (!advice.signed_log.empty()) {
      const auto& [name, width] = *advice.signed_log.begin();
      logger_.note(
          fmt::format("The values of {} span decades, and reach zero. If the small ones matter, "
                      "give that column "
                      "{:g} in data.signed_log.",
                      quote(name), width));
    }
    return first.data.columns.log = advice.log;
  }

  [[nodiscard]] double probing_effort() const {
    const Config::TuneSection& tune = config_.tune;
    return std::min(1.0, tune.time > 0 ? tune.time / 40 : tune.work > 0 ? tune.work / 1e11 : 1);
  }

  void choose_split(size_t rows, size_t groups) {
    const Config::ValidationSection& validation = config_.validation;
    const bool has_own_split =
        !validation.files.empty() ||
        (config_.places.contains("validation.fraction") && validation.fraction > 0);
    Settings& shared = space_.shared = {{"ensemble.members", {std::int64_t{1}}}};
    if (config_.engine.threads == 0) {  // Their count would decide the last bits.
      shared["engine.threads"] = {std::int64_t{1}};
    }
    size_t held = space_.sizes.validation_rows;
    space_.folds = std::max<size_t>(1, validation.folds);
    if (validation.folds == 0 && has_own_split) {
      held = validation.files.empty() ? rows_to_hold_out(validation, rows, SIZE_MAX) : held;
      if (held < 1000) {
        logger_.warn(
            fmt::format("the search is judged on one split of {}, so luck has a say. Without "
                        "validation.{}, it cross-validates.",
                        count_of(held, "row"), validation.files.empty() ? "fraction" : "file"));
      }
    } else if (validation.folds == 0 && rows > most_folded_rows) {
      held = most_held_rows;
      shared["validation.fraction"] = {static_cast<double>(held) / static_cast<double>(rows)};
    } else if (validation.folds == 0) {
      space_.folds =
          std::min(usual_folds(rows), groups > 0 ? std::max<size_t>(2, groups) : SIZE_MAX);
      shared["validation.folds"] = {static_cast<std::int64_t>(space_.folds)};
    }
    space_.sizes.validation_rows = space_.folds > 1 ? divide_up(rows, space_.folds) : held;
    space_.sizes.training_rows -= validation.files.empty() ? space_.sizes.validation_rows : 0;
  }

  // Few rows need many folds, or each network would miss too many of them.
  [[nodiscard]] size_t usual_folds(size_t rows) const {
    if (rows < least_rows) {
      throw InputError(name_,
                       fmt::format("{} are too few to cross-validate", count_of(rows, "row")),
                       fmt::format("tune needs at least {}. Try mlptrain init.", least_rows));
    }
    const size_t usual = rows < 2000 ? 8 : rows < 5000 ? 6 : 4;
    if (rows < 3 * usual) {
      logger_.warn(fmt::format("{}: {} make only {} folds, and the scores will be rough.", name_,
                               count_of(rows, "row"), rows / 3));
    }
    return std::min(usual, rows / 3);
  }

  // Of the first candidates' trials. It exceeds `work` where they have their least steps, or the
  // config's.
  [[nodiscard]] double mean_work(double work) const {
    const std::vector<Settings> some = space_.draw(timed_candidates, work);
    double sum = 0;
    for (const Settings& candidate : some) {
      const Config own = with_choices(config_, space_.choices_of(candidate));
      const Plan plan = first_plan(own, space_.sizes_for(own), 1);
      sum += static_cast<double>(plan.steps(own)) * step_work(plan.recipe(own));
    }
    return sum / static_cast<double>(some.size());
  }

  void announce(double forecast) const {
    const double time = config_.tune.time;
    if (forecast > std::max(3 * time, time + 30)) {
      throw SettingError("tune.time",
                         fmt::format("{} is too short, because the smallest search takes about {}",
                                     format_seconds(time), format_seconds(forecast)),
                         is_given(config_, "train.steps") ? "Give it more time, or fewer steps."
                                                          : "Give it more time.");
    }
    if (forecast > 1.15 * time) {
      logger_.warn(fmt::format("{} is too short for a search. A small one of {} takes about {}.",
                               format_seconds(time), count_of(trials_, "setting"),
                               format_seconds(forecast)));
    } else if (forecast < 0.7 * time) {
      logger_.warn(
          fmt::format("this table cannot use so many ranks for {}. The search takes about {}.",
                      format_seconds(time), format_seconds(forecast)));
    }
  }

  const Config& config_;
  Logger& logger_;
  std::optional<TrialFits> fits_;
  SearchSpace space_;
  std::string name_;
  size_t shards_ = 0;
  size_t trials_ = 0;
  double work_ = 0;
};

}  // namespace

std::optional<Search> plan_search(const Site& site, const Config& config,
                                  const Stopwatch& since_start, Logger& logger) {
  const Communicator& world = site.world;
  const bool needs_timing =
      config.tune.time > 0 && (config.tune.trials == 0 || config.tune.work == 0);
  Planner planner(config, logger);
  std::vector<TimedCandidate> timed;
  on_root(world, [&] {
    planner.examine_data(survey_site({}));
    timed = needs_timing ? planner.timed() : timed;
  });
  const double seconds_per_work = needs_timing ? measure_speed(world, config, std::move(timed)) : 0;
  const size_t nodes = world.sum_below(site.host.is_root() ? 1 : 0) + (site.host.is_root() ? 1 : 0);
  const size_t hosts = world.max(nodes);

  std::optional<Search> search;
  on_root(world, [&] {
    if (needs_timing) {
      planner.fit_into(trained_share * config.tune.time - since_start.seconds(),
                       count_groups(SIZE_MAX, world.size(), hosts, planner.shards()),
                       seconds_per_work);
    }
    search = planner.finish();
  });
  return search;
}

}  // namespace mlptrain
