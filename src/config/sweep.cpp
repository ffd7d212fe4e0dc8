#include "config/sweep.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "config/keys.hpp"
#include "config/like.hpp"

namespace mlptrain {
namespace {

constexpr std::string_view sweep_prefix = "sweep.";
constexpr std::array<std::string_view, 3> axis_suffixes{"", ".uniform", ".log_uniform"};

// Up to here, a random search never draws a combination twice.
constexpr double largest_shuffled_grid = 1 << 24;

double number_in(const config::Value& value) {
  const auto* whole_number = value.as<std::int64_t>();
  const auto* real_number = value.as<double>();
  return whole_number != nullptr  ? static_cast<double>(*whole_number)
         : real_number != nullptr ? *real_number
                                  : NAN;
}

config::Value draw_from(const Axis& axis, double place) {
  if (axis.kind == Axis::Kind::list) {
    return axis.values[static_cast<size_t>(place * static_cast<double>(axis.values.size()))];
  }
  const bool is_whole = axis.values[0].as<std::int64_t>() != nullptr;
  const double low = number_in(axis.values[0]);
  const double high = number_in(axis.values[1]);
  const double end = is_whole ? high + 1 : high;
  const double value = axis.kind == Axis::Kind::uniform ? std::lerp(low, end, place)
                                                        : low * std::pow(end / low, place);
  if (is_whole) {
    return {static_cast<std::int64_t>(std::min(value, high))};
  }
  // Few enough digits to copy from the ranking, and to hide the last bit of `pow`.
  return {std::clamp(std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr), low, high)};
}

void check_axis(const Axis& axis, const Config& config) {
  const std::string name = axis_name(axis);
  for (const char* shared :
       {"checkpoint.", "ensemble.", "sweep.", "tune.", "train.time_limit", "validation.folds"}) {
    if (axis.key.starts_with(shared)) {
      throw SettingError(name, "all members share this key", "Set it outside [sweep].");
    }
  }
  if (axis.kind == Axis::Kind::list) {
    return;
  }
  const double low = number_in(axis.values.front());
  if (axis.values.size() != 2 || !(low < number_in(axis.values.back())) ||
      (axis.kind == Axis::Kind::log_uniform && low <= 0)) {
    throw SettingError(
        name, "a range is two numbers, the lower first, and a logarithmic one lies above 0",
        "For example: {log_uniform = [1e-4, 1e-2]}");
  }
  if (config.sweep.samples == 0 && !config.tunes()) {
    throw SettingError(name, "a range has no grid",
                       "Under [sweep], add samples = 20 to draw from it.");
  }
}

}  // namespace

std::string axis_name(const Axis& axis) {
  return fmt::format("{}{}{}", sweep_prefix, axis.key,
                     axis_suffixes.at(static_cast<size_t>(axis.kind)));
}

Axis axis_named(const std::string& name) {
  size_t kind = axis_suffixes.size() - 1;
  while (!std::string_view(name).substr(sweep_prefix.size()).ends_with(axis_suffixes.at(kind))) {
    --kind;
  }
  return {name.substr(sweep_prefix.size(),
                      name.size() - sweep_prefix.size() - axis_suffixes.at(kind).size()),
          static_cast<Axis::Kind>(kind)};
}

bool is_axis_name(const std::string& name) {
  return name.starts_with(sweep_prefix) && name != "sweep.samples" && name != "sweep.sample_seed" &&
         name != "sweep.halving";
}

bool is_swept(const Config& config, const std::string& key) {
  return std::ranges::any_of(config.sweep.axes, [&](const Axis& axis) { return axis.key == key; });
}

void check_sweep(const Config& config) {
  const std::vector<Axis>& axes = config.sweep.axes;
  for (const Axis& axis : axes) {
    check_axis(axis, config);
  }
  if (axes.empty() && config.sweep.samples > 0) {
    throw SettingError("sweep.samples", "the sweep has no key to vary",
                       R"(Under [sweep], add one like "optimizer.learning_rate" = [1e-3, 3e-3].)");
  }
  if (config.tunes()) {
    return;
  }
  if (config.sweep.samples == 0 && grid_size(config) > most_members) {
    throw SettingError(axis_name(axes.back()),
                       fmt::format("the grid has over {} combinations", with_commas(most_members)),
                       "Under [sweep], add samples = 100 to draw some of them.");
  }
  if (const size_t trials = count_candidates(config) * config.ensemble_members *
                            std::max<size_t>(1, config.validation.folds);
      trials > most_members) {
    throw SettingError(config.ensemble_members > 1 ? "ensemble.members" : "validation.folds",
                       fmt::format("with the sweep it makes {} members, and a run has at most {}",
                                   with_commas(trials), with_commas(most_members)),
                       "Lower it, or draw fewer combinations with sweep.samples.");
  }
}

double grid_size(const Config& config) {
  double size = 1;
  for (const Axis& axis : config.sweep.axes) {
    size *= axis.kind == Axis::Kind::list ? static_cast<double>(axis.values.size()) : HUGE_VAL;
  }
  return size;
}

size_t count_candidates(const Config& config) {
  const auto samples =
      static_cast<double>(config.sweep.samples > 0 ? config.sweep.samples : most_members);
  return static_cast<size_t>(std::min(samples, grid_size(config)));
}

Choices choices_of(const Config& config, size_t candidate) {
  const Random random(config.sweep.sample_seed, Stream::search);
  const double grid = grid_size(config);
  Choices choices;
  if (grid > largest_shuffled_grid) {
    for (const Axis& axis : config.sweep.axes) {
      choices.emplace_back(axis.key,
                           draw_from(axis, random.fork(candidate).uniform(choices.size(), 0, 1)));
    }
    return choices;
  }
  auto points = static_cast<size_t>(grid);
  const size_t point =
      config.sweep.samples > 0 ? Permutation(points, random)(candidate) : candidate;
  for (const Axis& axis : config.sweep.axes) {
    points /= axis.values.size();
    choices.emplace_back(axis.key, axis.values[point / points % axis.values.size()]);
  }
  return choices;
}

Config with_choices(const Config& config, const Choices& choices) {
  Config alone = config;
  const std::vector<config::Key> keys = config::keys_of(alone);
  for (const auto& [key, value] : choices) {
    std::ranges::find(keys, key, &config::Key::name)->kind.read(value, {});
    alone.places.emplace(key, config.file);
    alone.train.epochs = key == "train.steps" ? 0 : alone.train.epochs;
  }
  if (config.like != Like::none || is_swept(config, "like")) {
    apply_like(alone);
  }
  alone.sweep = {};
  alone.tune = {};
  return alone;
}

}  // namespace mlptrain
