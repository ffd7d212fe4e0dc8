#include "doctor/doctor.hpp"
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cmath>
#include <nlohmann/json.hpp>
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/launch_check.hpp"
#include "cli/print.hpp"
#include "formats/open.hpp"
#include "kernels/backend.hpp"
#include "kernels/simd/target.hpp"
#include "parallel/agreement.hpp"
#include "parallel/launch.hpp"

namespace mlptrain::cli {
namespace {

std::string as_json(const doctor::Diagnosis& found, size_t ranks) {
  const doctor::Facts& facts = found.facts;
  nlohmann::ordered_json json{{"cpu", facts.cpu},
                              {"vector_unit", simd::target_name()},
                              {"cores", facts.share.cores},
                              {"peak_gflops", facts.speeds.peak},
                              {"blas", nullptr},
                              {"onednn",
                               {{"name", onednn_version()},
                                {"implementation", facts.onednn_implementation},
                                {"gflops", facts.speeds.onednn}}},
                              {"mpi", mpi_version()},
                              {"ranks", ranks},
                              {"formats", built_formats()}};
  if (facts.blas) {
    json["blas"] = {{"name", facts.blas->name},
                    {"file", facts.blas->file},
                    {"kernel", facts.blas->kernel},
                    {"threading", facts.blas->threading},
                    {"gflops", facts.speeds.blas}};
  }
  if (found.network) {
    json["network"] = {{"nodes", found.network->nodes},
                       {"latency_seconds", found.network->latency},
                       {"bytes_per_second", found.network->bandwidth}};
  }
  json["warnings"] = nlohmann::ordered_json::array();
  for (const doctor::Finding& finding : found.findings) {
    json["warnings"].push_back(finding.line());
  }
  return json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

std::string describe_machine(const doctor::Diagnosis& found, size_t ranks) {
  const doctor::Facts& facts = found.facts;
  const auto speed = [&](double gflops) {
    return fmt::format("{:.0f} GFLOP/s, {:.0f}% of the peak", gflops,
                       100 * gflops / facts.speeds.peak);
  };
  std::string text;
  const auto line = [&](const char* label, const std::string& value) {
    text += fmt::format("{:<11}{}\n", label, value);
  };
  line("CPU", fmt::format("{}, {}, on host {}", facts.cpu, simd::target_name(), facts.host));
  const std::string quota = std::isinf(facts.quota)
                                ? "no cgroup quota"
                                : fmt::format("a cgroup quota of {:g}", facts.quota);
  line("Cores", fmt::format("{} usable{}: {} in the affinity mask, and {}", facts.share.cores,
                            ranks > 1 ? " by each rank" : "", facts.cores_in_mask, quota));
  line("FMA peak", fmt::format("{:.0f} GFLOP/s on one core, in float32", facts.speeds.peak));
  if (const std::optional<doctor::Blas>& blas = facts.blas) {
    const std::string details =
        blas->kernel.empty() ? "" : ", " + blas->kernel + " kernel, threading " + blas->threading;
    line("BLAS", fmt::format("{}{}: {}", blas->name, details, speed(facts.speeds.blas)));
    line("", blas->file);
  }
  line("oneDNN", fmt::format("{}, {}: {}", onednn_version(), facts.onednn_implementation,
                             speed(facts.speeds.onednn)));
  line("Formats", fmt::format("{}", fmt::join(built_formats(), ", ")));
  const std::optional<doctor::Network>& network = found.network;
  line("MPI", fmt::format("{}, {}{}", mpi_version(), count_of(ranks, "rank"),
                          network ? " on " + count_of(network->nodes, "node") : ""));
  if (network) {
    line("Allreduce",
         fmt::format("{} for one float and {} for {}, {}", format_seconds(network->small_seconds),
                     format_seconds(network->large_seconds),
                     format_bytes(doctor::Network::large_bytes),
                     network->nodes > 1 ? "between nodes" : "within the node"));
    line("For plan",
         fmt::format("--latency {:.3g} --bandwidth {:.4g}{}", network->latency * 1e6,
                     network->bandwidth * 8 / 1e9,
                     network->nodes > 1 ? "" : " (run on two nodes to measure the network)"));
  }
  return text;
}

std::string describe_findings(const doctor::Diagnosis& found) {
  std::string text = found.findings.empty() ? "\nFound nothing wrong.\n" : "";
  for (const doctor::Finding& finding : found.findings) {
    text += fmt::format("\nwarning: {}.\n   cost: {}.\n    fix: {}\n", finding.problem,
                        finding.cost, finding.fix);
  }
  return text;
}

}  // namespace

ExitCode run_doctor(Arguments& arguments, const Communicator& world) {
  bool json = false;
  arguments.flag("--json", json, "Print one JSON object");
  arguments.parse(
      "  mlptrain doctor\n"
      "  srun --nodes 4 --ntasks-per-node 64 mlptrain doctor");

  try {
    require_joined(world);
  } catch (const InputError& error) {
    print_warnings({error.what()});
  } catch (
      const ExplainedElsewhere&) {  // NOLINT(bugprone-empty-catch): its node is still examined.
  }
  const doctor::Diagnosis found = doctor::diagnose(survey_site(world));
  on_root(world, [&] {
    print_result(json ? as_json(found, world.size())
                      : describe_machine(found, world.size()) + describe_findings(found));
  });
  return done;
}

}  // namespace mlptrain::cli
