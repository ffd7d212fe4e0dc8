#include "study/study.hpp"

#include "base/machine.hpp"
#include "config/describe.hpp"
#include "parallel/agreement.hpp"
#include "study/tune/rungs.hpp"

namespace mlptrain {
namespace {

// Candidates for which this is equal have the same rows, scaled alike.
Choices data_choices(const Choices& choices) {
  Choices found;
  for (const auto& [key, value] : choices) {
    const bool splits = key.starts_with("validation.") && key != "validation.every_steps" &&
                        key != "validation.patience";
    if (key.starts_with("data.") || splits || key == "train.loss" || key == "like" ||
        key == "model.init_from") {
      found.emplace_back(key, value);
    } else if (key == "train.class_weights") {  // Balancing them takes all rows in one place.
      found.push_back({key, {value.as<std::string>() != nullptr}});
    }
  }
  return found;
}

}  // namespace

Study::Study(const Config& config, const Site& site, std::mutex& hdf5, std::optional<Search> search)
    : config_(config),
      site_(site),
      nodes_(make_topology(site.world, site.node(config.engine.shared_memory))),
      hdf5_(hdf5),
      folds_each_(search ? search->folds : std::max<size_t>(1, config.validation.folds)) {
  const Communicator& world = site.world;
  record_.search = std::move(search);
  on_root(world, [&] {
    load_data_sets();
    record_.requested = recorded_settings(config);
    record_.ranks = config.tunes() ? 1 : world.size() / groups_for(candidates() * repeats());
    record_.pins = config.tunes() ? record_.pins : first_pins(config, record_.ranks);
  });
  world.broadcast(data_sets_);
  world.broadcast(folds_each_);
  world.broadcast(shards_);
  for (size_t fold = folds_.size(); fold < data_sets_.size() * folds(); ++fold) {
    folds_.emplace_back(with_choices(config, data_sets_[fold / folds()]), hdf5_);
  }
}

void Study::load_data_sets() {
  const size_t count =
      search() != nullptr ? search()->candidates.size() : count_candidates(config_);
  std::vector<Choices> known;
  for (size_t candidate = 0; candidate < count; ++candidate) {
    const Choices choices = choices_of(TrialRole{candidate});
    const Choices of_data = data_choices(choices);
    data_set_of_.push_back(std::ranges::find(known, of_data) - known.begin());
    if (data_set_of_.back() == known.size()) {
      known.push_back(of_data);
      data_sets_.push_back(choices);
      load_folds(choices);
    }
  }
  record_.data.erase(Fingerprint{});
}

void Study::load_folds(const Choices& choices) {
  Config config = with_choices(config_, choices);
  expand_files(config);
  Dataset whole = read_dataset(config);
  const TableView table = whole.table.view();
  if (const auto bytes =
          static_cast<double>((folds() - 1) * table.rows * table.width * sizeof(float));
      bytes > usable_memory()) {
    throw too_much_data(bytes, usable_memory());
  }
  const auto add = [&](Dataset rows, size_t index) {
    Fold& fold = folds_.emplace_back(config, hdf5_);
    fold.load(std::move(rows), index);
    record_.data.insert(fold.dataset().fingerprint);
    shards_ = std::max(shards_, fold.sizes().is_catalogued ? config.data.shards : 0);
  };
  for (size_t index = 0; index + 1 < folds(); ++index) {
    add(whole, index);
  }
  add(std::move(whole), folds() - 1);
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

size_t Study::own_group(size_t groups) const {
  size_t node = nodes_.across.rank();
  nodes_.node.broadcast(node);
  return shards_ > 0 ? owner_of(node, nodes_.nodes, groups)
                     : owner_of(site_.world.rank(), site_.world.size(), groups);
}

Config Study::config_of(const Trial& trial) const {
  Config config = with_choices(config_, trial.choices);
  config.seed = seed_of(config, trial.state.role.repeat);
  config.engine.shared_memory = config.engine.shared_memory && !lacks_shared_memory_;
  return config;
}

Choices Study::choices_of(size_t candidate) const {
  if (search() == nullptr) {
    return mlptrain::choices_of(config_, candidate);
  }
  const Settings& own = search()->candidates[candidate];
  return {own.begin(), own.end()};
}

Choices Study::choices_of(const TrialRole& role) const {
  Choices choices = choices_of(role.candidate);
  if (search() != nullptr) {
    choices.insert(choices.end(), search()->shared.begin(), search()->shared.end());
    if (role.steps > 0) {
      add_length(choices, config_, *search(), role, first_sizes(role.candidate));
    }
  }
  return choices;
}

Plan Study::plan_of(const TrialRole& role, const Config& config) const {
  const DatasetSizes& sizes = folds_[fold_of(role)].sizes();
  if (search() != nullptr) {
    return first_plan(config, sizes, 1);
  }
  // The pins are the first fold's, and another may have a row more or fewer.
  PinnedSettings pins = record_.pins[role.candidate];
  const size_t shards = config.data.shards;
  pins.batch_size = config.optimizer.type->is_full_batch()
                        ? sizes.training_rows
                        : std::min(pins.batch_size, sizes.training_rows / shards * shards);
  pins.tile_rows = std::min(pins.tile_rows, pins.batch_size);
  return {sizes, pins};
}

bool Study::have_same_rows(size_t candidate, size_t other) const {
  const auto rows_of = [&](size_t one) {
    Choices choices = data_choices(choices_of(one));
    std::erase_if(choices, [](const auto& choice) {
      return choice.first == "data.scale" || choice.first == "data.bins";
    });
    return std::pair(choices, first_sizes(one).is_catalogued);
  };
  return rows_of(candidate) == rows_of(other);
}

std::vector<PinnedSettings> Study::first_pins(const Config& config, size_t ranks) const {
  std::vector<PinnedSettings> pins(candidates());
  for (size_t i = 0; i < pins.size(); ++i) {
    pins[i] = first_plan(candidate_config(config, i), first_sizes(i), ranks).pins;
  }
  return pins;
}

std::vector<size_t> Study::steps(const Config& config, std::span<const PinnedSettings> pins) const {
  std::vector<size_t> steps(candidates());
  for (size_t i = 0; i < steps.size(); ++i) {
    steps[i] = Plan{first_sizes(i), pins[i]}.steps(candidate_config(config, i));
  }
  return steps;
}

Config Study::resolved_config() const {
  if (!config_.searches()) {
    Config config = plan_of({}, config_).resolve(folds_[0].config());
    config.data.columns.inputs = names_of(folds_[0].dataset().schema.inputs);
    config.data.columns.targets = names_of(folds_[0].dataset().schema.targets);
    return config;
  }
  Config config = config_;
  if (search() != nullptr) {
    if (config.tune.time > 0) {  // With these, a new run takes no timing.
      config.tune = {search()->trials, config.tune.time, search()->work};
      config.places.insert({{"tune.trials", config.file}, {"tune.work", config.file}});
    }
    return config;
  }
  // A sweep's pins follow from its config, unless it has been lengthened.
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

std::vector<Config> Study::some_configs() const {
  std::vector<Config> some(std::min<size_t>(candidates(), 256));
  for (size_t i = 0; i < some.size(); ++i) {
    some[i] = config_of(TrialRole{share(candidates(), {i, some.size()}).begin});
  }
  return some;
}

std::vector<std::string> Study::warnings() const {
  std::vector<std::string> found;
  size_t unvalidated = 0;
  for (size_t first = 0; first < folds_.size(); first += folds()) {
    std::ranges::copy_if(
        folds_[first].dataset().warnings, std::back_inserter(found),
        [&](const std::string& text) { return std::ranges::count(found, text) == 0; });
    unvalidated += folds_[first].sizes().validation_rows == 0 ? 1 : 0;
  }
  // Only scores in the user's units can rank candidates whose losses are in different ones.
  const bool units_differ = is_swept(config_, "like") || is_swept(config_, "data.scale") ||
                            is_swept(config_, "train.loss");
  if (data_sets_.size() > 1 && unvalidated > 0 &&
      (unvalidated < data_sets_.size() || units_differ)) {
    found.emplace_back(
        "some members have no validation rows, so the ranking compares unlike things. Set "
        "validation.fraction above 0.");
  }
  std::ranges::move(idle_keys(config_, some_configs()), std::back_inserter(found));
  return found;
}

}  // namespace mlptrain
