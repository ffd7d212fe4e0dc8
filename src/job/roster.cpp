#include "job/roster.hpp"

#include <queue>

#include "config/members.hpp"
#include "run/first_model.hpp"

namespace mlptrain {
namespace {

// Members for which this is equal can train on one table.
std::string data_choices(const Config& config, size_t member) {
  const Choices choices = choices_of(config, member);
  std::string text;
  for (const auto& [key, value] : choices) {
    const bool splits = key.starts_with("validation.") && key != "validation.every_steps" &&
                        key != "validation.patience";
    const bool shapes_data = key.starts_with("data.") || splits || key == "train.loss" ||
                             key == "like" ||
                             (key.starts_with("model.") && !config.model.init_from.empty());
    text += shapes_data ? config::to_toml(value) + '\n' : "";
  }
  return text;
}

Roster::Material load_material(Config config) {
  expand_files(config);
  Dataset dataset = load_dataset(config);
  if (dataset.catalog) {
    const char* key = config.data.shards > 1           ? "data.shards"
                      : config.data.shuffle_window > 0 ? "data.shuffle_window"
                                                       : "data.memory_budget";
    throw SettingError(key,
                       "the members of a sweep or ensemble share all of the data on every node, so "
                       "it cannot be sharded or streamed",
                       "Remove this key, or train each model as a run of its own.");
  }
  const bool has_weights = !config.model.init_from.empty();
  if (!has_weights) {
    config.model.hidden.clear();
  }
  Model model = first_model(config, dataset);
  return {std::move(dataset), std::move(model), has_weights};
}

}  // namespace

Roster::Roster(const Config& config) {
  std::map<std::string, size_t> tables;
  for (size_t index = 0; index < count_members(config); ++index) {
    const Config alone = member_config(config, index);
    const auto [entry, is_new] = tables.try_emplace(data_choices(config, index), materials.size());
    if (is_new) {
      materials.push_back(load_material(alone));
    }
    members.push_back({.index = index,
                       .table = entry->second,
                       .widths = materials[entry->second].dataset.spec(alone).widths()});
  }
  // Only scores in the user's units can rank members whose losses are in different ones.
  const auto is_unvalidated = [](const Material& material) {
    return material.dataset.validation_rows == 0;
  };
  const auto changes_units = [](const Axis& axis) {
    return axis.key == "like" || axis.key == "data.scale" || axis.key == "train.loss";
  };
  if (std::any_of(materials.begin(), materials.end(), is_unvalidated) &&
      (materials.size() > 1 &&
       (!std::all_of(materials.begin(), materials.end(), is_unvalidated) ||
        std::any_of(config.sweep.axes.begin(), config.sweep.axes.end(), changes_units)))) {
    materials.front().dataset.warnings.emplace_back(
        "some members have no validation rows, so the ranking compares unlike things. Set "
        "validation.fraction above 0.");
  }
}

void Roster::plan_for(const Config& config, size_t ranks) {
  for (Member& member : members) {
    const Config alone = member_config(config, member.index);
    member.plan = first_plan(alone, materials[member.table].dataset, ranks);
    static_cast<void>(
        member.plan.recipe(alone, NetworkSpec(member.widths)));  // It may refuse them.
  }
}

// The longest first, each to the group that has the least so far.
std::vector<std::vector<size_t>> Roster::queues(const Config& config,
                                                const std::vector<MemberState>& states,
                                                size_t groups) const {
  using Load = std::pair<double, size_t>;
  std::vector<Load> waiting;
  for (const Member& member : members) {
    if (states[member.index].stage == MemberState::unfinished) {
      const size_t steps = member.plan.steps(member_config(config, member.index)) -
                           states[member.index].training.counters.step;
      const double rows =
          static_cast<double>(steps) * static_cast<double>(member.plan.pins.batch_size);
      waiting.emplace_back(-rows * NetworkSpec(member.widths).flops_per_row(), member.index);
    }
  }
  std::sort(waiting.begin(), waiting.end());

  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (size_t group = 0; group < groups; ++group) {
    loads.emplace(0, group);
  }
  std::vector<std::vector<size_t>> result(groups);
  for (const auto& [minus_work, member] : waiting) {
    const Load least = loads.top();
    loads.pop();
    loads.emplace(least.first - minus_work, least.second);
    result[least.second].push_back(member);
  }
  return result;
}

std::string Roster::fingerprint() const {
  std::string all;
  for (const Material& material : materials) {
    all += (all.empty() ? "" : "; ") + material.dataset.fingerprint;
  }
  return all;
}

}  // namespace mlptrain
