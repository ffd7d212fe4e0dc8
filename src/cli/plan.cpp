#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "cli/input_files.hpp"
#include "cli/print.hpp"
#include "study/forecast.hpp"

namespace mlptrain::cli {
namespace {

size_t steps_within(const Estimate& estimate, double seconds) {
  return static_cast<size_t>(seconds / estimate.step.total() /
                             static_cast<double>(estimate.models_in_turn));
}

nlohmann::ordered_json json_of(const Estimate& estimate) {
  return {{"ranks", estimate.ranks},
          {"threads", estimate.threads},
          {"nodes", estimate.nodes},
          {"batch_size", estimate.batch_size},
          {"steps", estimate.steps},
          {"seconds", estimate.seconds()},
          {"seconds_per_step", estimate.step.total()},
          {"compute_seconds_per_step", estimate.step.compute},
          {"node_seconds_per_step", estimate.step.node},
          {"network_seconds_per_step", estimate.step.network},
          {"efficiency", estimate.efficiency},
          {"bytes_per_node", estimate.bytes_per_node},
          {"measured", estimate.is_measured}};
}

// As the user wrote them. Each is empty if it was left out.
struct PlanOptions {
  std::string ranks;
  std::string time;
  std::string cores;
  std::string latency;
  std::string bandwidth;
  std::string memory;
};

Cluster read_cluster(const PlanOptions& given) {
  Cluster cluster;
  read_option("plan", "--cores-per-node", given.cores,
              config::whole(cluster.cores_per_node, 1, 100'000));
  const auto read = [](const char* name, const std::string& text, double& field, double unit) {
    double number = field / unit;
    read_option("plan", name, text, config::real(number, {1e-6, 1e9, "above 0"}));
    field = number * unit;
  };
  read("--latency", given.latency, cluster.latency, 1e-6);
  read("--bandwidth", given.bandwidth, cluster.bandwidth, 1e9 / 8);
  read("--memory-bandwidth", given.memory, cluster.memory_bandwidth, 1e9);
  return cluster;
}

std::string as_json(const Forecast& found, const Cluster& cluster, double seconds) {
  nlohmann::ordered_json json = json_of(found.estimates.back());
  if (seconds > 0) {
    json["steps_that_fit"] = steps_within(found.estimates.back(), seconds);
  }
  json["recommended"] = json_of(found.estimates[found.recommended]);
  json["spend_ranks_on"] = found.recommended + 1 < found.estimates.size() ? "tune" : "train";
  json["assumed"] = {{"cores_per_node", cluster.cores_per_node},
                     {"latency_seconds", cluster.latency},
                     {"bytes_per_second", cluster.bandwidth},
                     {"memory_bytes_per_second", cluster.memory_bandwidth}};
  return json.dump(2) + '\n';
}

std::string as_text(const Forecast& found, const Cluster& cluster, double seconds) {
  std::vector<std::vector<std::string>> rows{
      {"ranks", "nodes", "batch", "a step", "in all", "efficiency", "memory a node", ""}};
  for (const Estimate& estimate : found.estimates) {
    rows.push_back({with_commas(estimate.ranks) +
                        (estimate.threads > 1 ? " x " + count_of(estimate.threads, "thread") : ""),
                    with_commas(estimate.nodes), with_commas(estimate.batch_size),
                    format_seconds(estimate.step.total()), format_seconds(estimate.seconds()),
                    fmt::format("{:.0f}%", 100 * estimate.efficiency),
                    format_bytes(estimate.bytes_per_node),
                    estimate.is_measured ? "measured" : "modelled"});
  }
  const Estimate& asked = found.estimates.back();
  const Estimate& best = found.estimates[found.recommended];
  std::string text = fmt::format("Network  {}, {}\n\n{}\n", describe_network(found.spec),
                                 count_of(asked.steps, "step"), as_columns(rows));
  text += fmt::format("Recommended: {} x {} on {}, the most that are at least half used.\n",
                      count_of(best.ranks, "rank"), count_of(best.threads, "thread"),
                      count_of(best.nodes, "node"));
  if (&best != &asked) {
    text += fmt::format(
        "All {} are better spent on `mlptrain tune`, whose trials keep each one busy. To use them "
        "for "
        "this config, raise train.min_rows_per_rank, or train an ensemble or a sweep.\n",
        count_of(asked.ranks, "rank"));
  } else if (asked.ranks > 1) {
    text += "They are well spent on this config, which is then quicker than `mlptrain tune`.\n";
  }
  if (seconds > 0) {
    text +=
        fmt::format("In {}, {} can take {}.\n", format_seconds(seconds),
                    count_of(asked.ranks, "rank"), count_of(steps_within(asked, seconds), "step"));
  }
  return text + fmt::format(
                    "Assumed: cores like this one, {} to a node, with {:g} GB/s of memory "
                    "bandwidth, and links of {:g} Gb/s with {:g} us of latency.\n",
                    cluster.cores_per_node, cluster.memory_bandwidth / 1e9,
                    cluster.bandwidth * 8 / 1e9, cluster.latency * 1e6);
}

}  // namespace

void run_plan(Arguments& arguments) {
  PlanOptions given;
  bool json = false;
  ConfigFile config_file(arguments);
  arguments.option("--ranks", "N", given.ranks, "The ranks to plan for; default 1");
  arguments.option("--time", "T", given.time,
                   "Also say how many steps fit in this time, such as 4h");
  arguments.option("--cores-per-node", "N", given.cores, "Default 64");
  arguments.option("--latency", "US", given.latency, "Between nodes, in microseconds; default 1");
  arguments.option("--bandwidth", "GBIT", given.bandwidth,
                   "Of a node's link, in Gb/s; default 100");
  arguments.option("--memory-bandwidth", "GB", given.memory, "Of a node, in GB/s; default 200");
  arguments.flag("--json", json, "Print one JSON object");
  arguments.parse(
      "  mlptrain plan net.toml --ranks 4096\n"
      "  mlptrain plan net.toml --ranks 512 --cores-per-node 128 --time 4h");

  size_t ranks = 1;
  double seconds = 0;
  read_option("plan", "--ranks", given.ranks, config::whole(ranks, 1, 10'000'000));
  read_option("plan", "--time", given.time, config::duration(seconds));
  const Cluster cluster = read_cluster(given);
  const Config config = config_file.load({});
  if (config.tunes()) {
    throw InputError(config.file, "it is a config for tune, whose time is the one that it is given",
                     "Plan the best.toml of its run, or remove [tune].");
  }
  try {
    const Forecast found = forecast(config, ranks, cluster);
    print_result(json ? as_json(found, cluster, seconds) : as_text(found, cluster, seconds));
  } catch (const SettingError& error) {
    throw InputError(config.locate(error));
  }
}

}  // namespace mlptrain::cli
