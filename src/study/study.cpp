#include "study/study.hpp"

#include "config/describe.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

// Candidates for which this is equal have the same rows, scaled alike.
config::Value::List data_choices(const Config& config, size_t candidate) {
  config::Value::List values;
  for (const auto& [key, value] : choices_of(config, candidate)) {
    const bool splits = key.starts_with("validation.") && key != "validation.every_steps" &&
                        key != "validation.patience";
    if (key.starts_with("data.") || splits || key == "train.loss" || key == "like" ||
        key == "model.init_from") {
      values.push_back(value);
    } else if (key == "train.class_weights") {  // Balancing them takes all rows in one place.
      values.push_back({value.as<std::string>() != nullptr});
    }
  }
  return values;
}

}  // namespace

Study::Study(const Config& config, const Site& site)
    : config_(config),
      site_(site),
      nodes_(make_topology(site.world, config.engine.shared_memory ? site.host : Communicator())) {
  const Communicator& world = site.world;
  size_t shards = 0;  // of catalogued data
  on_root(world, [&] {
    load_folds();
    for (const Fold& fold : folds_) {
      shards = std::max(shards, fold.sizes().is_catalogued ? fold.config().data.shards : 0);
    }
  });
  world.broadcast(first_candidates_);
  world.broadcast(shards);
  for (size_t fold = folds_.size(); fold < first_candidates_.size(); ++fold) {
    folds_.emplace_back(candidate_config(config, first_candidates_[fold]), hdf5_);
  }

  size_t node = nodes_.across.rank();
  nodes_.node.broadcast(node);
  groups_ = count_groups(trials(), world.size(), nodes_.nodes, shards);
  own_group_ = shards > 0 ? owner_of(node, nodes_.nodes, groups_)
                          : owner_of(world.rank(), world.size(), groups_);
  on_root(world, [&] {
    record_.requested = recorded_settings(config);
    record_.ranks = world.size() / groups_;
    record_.pins = first_pins(config, record_.ranks);
  });
}

void Study::load_folds() {
  std::vector<config::Value::List> known;
  for (size_t candidate = 0; candidate < candidates(); ++candidate) {
    const config::Value::List choices = data_choices(config_, candidate);
    fold_of_.push_back(std::ranges::find(known, choices) - known.begin());
    if (fold_of_.back() == known.size()) {
      known.push_back(choices);
      first_candidates_.push_back(candidate);
      Fold& fold = folds_.emplace_back(candidate_config(config_, candidate), hdf5_);
      fold.load();
      record_.data.insert(fold.dataset().fingerprint);
    }
  }
  record_.data.erase(Fingerprint{});
}

void Study::distribute(const std::optional<Model>& saved) {
  size_t floats = 0;
  for (const Fold& fold : folds_) {
    floats += fold.sizes().is_catalogued ? 0 : fold.sizes().floats();
  }
  site_.world.broadcast(floats);
  const Topology sharing = place_tables(site_, nodes_, floats);
  lacks_shared_memory_ = sharing.nodes > nodes_.nodes;
  for (Fold& fold : folds_) {
    fold.distribute(site_, sharing, saved);
  }
}

Config Study::config_of(const Trial& trial) const {
  Config config = candidate_config(config_, trial.index / members());
  config.seed = seed_of(config, trial.index % members());
  config.engine.shared_memory = config.engine.shared_memory && !lacks_shared_memory_;
  return config;
}

std::vector<PinnedSettings> Study::first_pins(const Config& config, size_t ranks) const {
  std::vector<PinnedSettings> pins(candidates());
  for (size_t i = 0; i < pins.size(); ++i) {
    pins[i] = first_plan(candidate_config(config, i), folds_[fold_of_[i]].sizes(), ranks).pins;
  }
  return pins;
}

std::vector<size_t> Study::steps(const Config& config, std::span<const PinnedSettings> pins) const {
  std::vector<size_t> steps(candidates());
  for (size_t i = 0; i < steps.size(); ++i) {
    steps[i] = Plan{folds_[fold_of_[i]].sizes(), pins[i]}.steps(candidate_config(config, i));
  }
  return steps;
}

Config Study::resolved_config() const {
  if (config_.sweep.axes.empty()) {
    Config config = plan_of(0).resolve(folds_[0].config());
    config.data.columns.inputs = names_of(folds_[0].dataset().schema.inputs);
    config.data.columns.targets = names_of(folds_[0].dataset().schema.targets);
    return config;
  }
  // A sweep's pins follow from its config, unless it has been lengthened.
  Config config = config_;
  const auto keep_if_shared = [&](size_t PinnedSettings::*pin, size_t& key) {
    const size_t first = record_.pins[0].*pin;
    key = std::ranges::count(record_.pins, first, pin) == std::ssize(record_.pins) ? first : key;
  };
  if (record_.pins != first_pins(config_, record_.ranks)) {
    keep_if_shared(&PinnedSettings::schedule_steps, config.optimizer.schedule_steps);
    keep_if_shared(&PinnedSettings::report_every, config.validation.every_steps);
  }
  return config;
}

std::vector<std::string> Study::warnings() const {
  std::vector<std::string> found;
  size_t unvalidated = 0;
  for (const Fold& fold : folds_) {
    std::ranges::copy_if(
        fold.dataset().warnings, std::back_inserter(found),
        [&](const std::string& text) { return std::ranges::count(found, text) == 0; });
    unvalidated += fold.sizes().validation_rows == 0 ? 1 : 0;
  }
  // Only scores in the user's units can rank candidates whose losses are in different ones.
  const bool units_differ = is_swept(config_, "like") || is_swept(config_, "data.scale") ||
                            is_swept(config_, "train.loss");
  if (folds_.size() > 1 && unvalidated > 0 && (unvalidated < folds_.size() || units_differ)) {
    found.emplace_back(
        "some members have no validation rows, so the ranking compares unlike things. Set "
        "validation.fraction above 0.");
  }
  std::ranges::move(idle_keys(config_), std::back_inserter(found));
  return found;
}

}  // namespace mlptrain
