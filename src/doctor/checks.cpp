#include "doctor/checks.hpp"

#include <fmt/format.h>
#include <cmath>
#include "base/text.hpp"
#include "doctor/quick.hpp"

namespace mlptrain::doctor {
namespace {

// Shares of the peak: what a tuned product reaches, and below which noise is no excuse.
constexpr double usual_share = 0.7;
constexpr double poor_share = 0.25;

std::string cost_of_products(const Facts& facts, double speed) {
  if (speed == 0) {
    return "its matrix products can take several times as long";
  }
  const double share = speed / facts.speeds.peak;
  if (share >= usual_share) {
    return fmt::format("little here, as its matrix products still reach {:.0f}% of the FMA peak",
                       100 * share);
  }
  return fmt::format(
      "its matrix products reach {:.0f}% of the FMA peak, where over {:.0f}% is usual", 100 * share,
      100 * usual_share);
}

bool is_poor(const Facts& facts, double speed) {
  return speed > 0 && speed < poor_share * facts.speeds.peak;
}

std::string spelled(const EnvironmentVariable& setting) {
  return setting.name + '=' + setting.value;
}

std::string cores_text(double cores) {
  return fmt::format("{:g} {}", cores, cores == 1 ? "core" : "cores");
}

// Unprompted, a library may have reason to stop at AVX2: some CPUs run AVX-512 no faster.
bool is_held_back(VectorUnit used, VectorUnit offered, bool is_forced) {
  return used != VectorUnit::unknown &&
         used < (is_forced ? offered : std::min(offered, VectorUnit::avx2));
}

Finding generic_kernel(const Facts& facts, const Blas& blas) {
  const char* best = facts.unit == VectorUnit::avx512 ? "SkylakeX"
                     : facts.unit == VectorUnit::avx2 ? "Haswell"
                                                      : "Sandybridge";
  return {fmt::format("OpenBLAS runs its {} {} kernel ({}) on a CPU with {}",
                      blas.unit == VectorUnit::sse ? "generic" : "older", blas.kernel,
                      name_of(blas.unit), name_of(facts.unit)),
          cost_of_products(facts, facts.speeds.blas),
          facts.blas_kernel
              ? fmt::format("Run 'unset {}', which is now {}.", facts.blas_kernel->name,
                            facts.blas_kernel->value)
              : fmt::format("Run 'export OPENBLAS_CORETYPE={}', or update OpenBLAS.", best)};
}

// Each check appends its findings. It quotes a measured cost if `facts.speeds` has one.

void check_blas(const Facts& facts, std::vector<Finding>& findings) {
  if (!facts.blas_error.empty()) {
    findings.push_back({"there is no BLAS", "qr, svd and PCA cannot run", facts.blas_error});
  }
  if (!facts.blas) {
    return;
  }
  const Blas& blas = *facts.blas;
  const std::string cost = cost_of_products(facts, facts.speeds.blas);
  if (blas.is_reference) {
    findings.push_back(
        {fmt::format("the reference BLAS is loaded, from {}", blas.file), cost,
         "Take it out of LD_PRELOAD and LD_LIBRARY_PATH, so that OpenBLAS is used."});
  } else if (is_held_back(blas.unit, facts.unit, facts.blas_kernel.has_value())) {
    findings.push_back(generic_kernel(facts, blas));
  } else if (is_poor(facts, facts.speeds.blas)) {
    findings.push_back({fmt::format("{} is slow, from {}", blas.name, blas.file), cost,
                        "Use a recent OpenBLAS that was built for this CPU or with DYNAMIC_ARCH."});
  }
  if (blas.threading == "none" && facts.share.cores > 1) {
    findings.push_back({"OpenBLAS was built without threads",
                        "the SVD of a large matrix spends most of its time on one core",
                        "Install its OpenMP build: on Debian or Ubuntu, libopenblas-openmp-dev."});
  }
  if (facts.system_blas && facts.system_blas->is_reference && !blas.is_reference) {
    findings.push_back(
        {fmt::format(
             "programs that link libblas.so.3, such as the system's NumPy, R and Octave, get "
             "the reference BLAS from {}, though mlptrain does not",
             facts.system_blas->file),
         cost_of_products(facts, facts.speeds.system_blas),
         "Take its folder out of LD_LIBRARY_PATH, or on Debian or Ubuntu choose OpenBLAS with "
         "'sudo update-alternatives --config libblas.so.3-$(uname -m)-linux-gnu'."});
  }
}

void check_onednn(const Facts& facts, std::vector<Finding>& findings) {
  const std::string cost = cost_of_products(facts, facts.speeds.onednn);
  const std::string advice = "Update oneDNN, or set engine.backend = \"fused\".";
  if (is_held_back(facts.onednn_unit, facts.unit, facts.onednn_cap.has_value())) {
    findings.push_back(
        {fmt::format("oneDNN's instruction set is capped at {}{} on a CPU with {}",
                     name_of(facts.onednn_unit),
                     facts.onednn_cap ? " by " + spelled(*facts.onednn_cap) : "",
                     name_of(facts.unit)),
         cost, facts.onednn_cap ? fmt::format("Run 'unset {}'.", facts.onednn_cap->name) : advice});
  } else if (is_poor(facts, facts.speeds.onednn)) {
    findings.push_back({"oneDNN is slow, with " + facts.onednn_implementation, cost, advice});
  }
}

void check_oversubscription(const Facts& facts, std::vector<Finding>& findings) {
  const HostShare& share = facts.share;
  const auto ranks = static_cast<double>(share.ranks);
  if (ranks > std::ceil(share.host_cores)) {
    findings.push_back(
        {fmt::format("the cores are oversubscribed, with {} on {}", count_of(share.ranks, "rank"),
                     cores_text(share.host_cores)),
         fmt::format("each gets {:.0f}% of a core, and every step waits for the last of them",
                     100 * share.host_cores / ranks),
         fmt::format("Start at most {:g} on a node, or ask for more cores.",
                     std::max(1.0, std::floor(share.host_cores)))});
  }
  if (facts.threads && facts.has_too_many_threads()) {
    const Speeds& speeds = facts.speeds;
    findings.push_back(
        {fmt::format(
             "the cores are oversubscribed, as {} asks for {} on {}", spelled(*facts.threads),
             count_of(facts.asked_threads() * share.ranks, "thread"), cores_text(share.host_cores)),
         "mlptrain starts fewer, but programs that obey it keep waiting for threads that have no "
         "core" +
             (speeds.blas_as_asked == 0
                  ? ""
                  : fmt::format(", and BLAS then runs at {:.0f}% of its speed",
                                100 * speeds.blas_as_asked / speeds.blas_on_own_cores)),
         fmt::format("Run 'export {}={}', or allow more cores.", facts.threads->name,
                     share.cores)});
  }
}

void check_binding(const Facts& facts, std::vector<Finding>& findings) {
  const double offered =
      std::floor(std::min(static_cast<double>(facts.launcher_cores), facts.quota));
  const double bound = facts.share.host_cores;
  if (2 * bound <= offered) {
    const size_t each = std::max<size_t>(1, static_cast<size_t>(offered) / facts.share.ranks);
    findings.push_back(
        {fmt::format("the launcher has bound {} to {} of {}", count_of(facts.share.ranks, "rank"),
                     bound, cores_text(offered)),
         fmt::format("{:.0f}% of the cores stay idle", 100 * (1 - bound / offered)),
         fmt::format("Start {:g} ranks, or give mpirun '--map-by slot:PE={}', or srun "
                     "'--cpus-per-task={}'.",
                     offered, each, each * facts.threads_per_core)});
  }
}

void check_build(const Facts& facts, std::vector<Finding>& findings) {
  if (facts.is_debug_build) {
    findings.push_back(
        {"this is a debug build",
         "without optimisation or with a sanitizer, training takes many times as long",
         "Configure with 'cmake --preset release', and build again."});
  }
}

void check_shared_memory(const Facts& facts, std::vector<Finding>& findings) {
  constexpr double enough = 256e6;  // A container's default is 64 MB.
  if (facts.shared_memory_bytes < enough) {
    findings.push_back(
        {fmt::format("/dev/shm has only {} free", format_bytes(facts.shared_memory_bytes)),
         "ranks on a node cannot share a network or data larger than that, and each keeps a copy",
         "Give Docker '--shm-size=4g', or run 'sudo mount -o remount,size=4g /dev/shm'."});
  }
}

void check_folder(const Facts& facts, std::vector<Finding>& findings) {
  if (!facts.windows_folder.empty()) {
    findings.push_back(
        {fmt::format("the working folder {} is on a Windows drive", facts.windows_folder),
         "WSL passes every file operation on to Windows, which slows loading, checkpoints and "
         "builds",
         "Copy it to the Linux file system with 'cp -r . ~/work', and work there."});
  }
}

}  // namespace

std::vector<Finding> check(const Facts& facts) {
  std::vector<Finding> findings;
  for (const auto one : {check_build, check_blas, check_onednn, check_oversubscription,
                         check_binding, check_shared_memory, check_folder}) {
    one(facts, findings);
  }
  return findings;
}

std::vector<std::string> quick_warnings(const Site& site, Needs needs) {
  Facts facts = quick_facts(site);
  if (needs.blas) {
    add_blas(facts);
  }
  std::vector<Finding> findings;
  for (const auto one : {check_build, check_blas, check_onednn, check_folder}) {
    one(facts, findings);
  }
  if (needs.more_cores) {
    check_binding(facts, findings);
  }
  std::vector<std::string> lines(findings.size());
  std::ranges::transform(findings, lines.begin(), &Finding::line);
  return lines;
}

}  // namespace mlptrain::doctor
