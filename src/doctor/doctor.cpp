#include "doctor/doctor.hpp"

#include <bit>
#include <cmath>
#include "base/clock.hpp"
#include "doctor/compare.hpp"
#include "kernels/onednn/probe.hpp"
#include "kernels/simd/target.hpp"
#include "linalg/fortran.hpp"
#include "linalg/matrix.hpp"

namespace mlptrain::doctor {
namespace {

struct Rates {
  double best = 0;  // A run is short, so some escape the other users of the machine.
  double mean = 0;
};

// In GFLOP/s. `work` returns its number of operations.
Rates rates_of(const std::function<double()>& work) {
  work();
  Rates rates;
  double done = 0;
  const Stopwatch all;
  while (all.seconds() < 0.2) {
    const Stopwatch one;
    const double operations = work() / 1e9;
    rates.best = std::max(rates.best, operations / one.seconds());
    done += operations;
  }
  rates.mean = done / all.seconds();
  return rates;
}

Rates blas_rates(const Blas& blas, size_t threads) {
  // On a Zen 4, the oldest kernels of OpenBLAS 0.3.34 crash on products of 256 or 384 and more.
  const size_t n = blas.unit == VectorUnit::sse ? 192 : 480;
  const linalg::BlasThreads scope(threads);
  const linalg::FortranRoutine<float> gemm(blas.sgemm);
  const linalg::Matrix<float> factor(n, n);
  const linalg::Matrix<float> result(n, n);
  std::ranges::fill(factor.values(), 0.5F);
  return rates_of([&] {
    gemm('N', 'N', n, n, n, 1.0, factor.data, n, factor.data, n, 0.0, result.data, n);
    return static_cast<double>(2 * n * n * n);
  });
}

// The median, as the root sees it, of as many rounds as fit in a quarter of a second.
double allreduce_seconds(const Communicator& ranks, size_t floats, size_t repeats) {
  std::vector<float> values(floats);
  std::vector<double> timings;
  const Stopwatch all;
  ranks.sum(values);
  while (ranks.max(timings.size() < 3 || all.seconds() < 0.25 ? 1 : 0) == 1) {
    const Stopwatch round;
    for (size_t i = 0; i < repeats; ++i) {
      ranks.sum(values);
    }
    timings.push_back(round.seconds() / static_cast<double>(repeats));
  }
  std::ranges::sort(timings);
  return timings[timings.size() / 2];
}

// Collective, so that ranks are timed side by side as they would train. It takes about a second.
void add_speeds(Facts& facts, const Communicator& world) {
  Speeds& speeds = facts.speeds;
  const onednn::Probe probe = onednn::make_probe();
  facts.onednn_implementation = probe.implementation;
  world.barrier();
  const Rates peak = rates_of(simd::multiply_adds);
  speeds.peak = peak.best;
  speeds.sustained = peak.mean;
  speeds.onednn = rates_of(probe.run).best;
  if (!facts.blas) {
    return;
  }
  speeds.blas = blas_rates(*facts.blas, 1).best;
  if (facts.system_blas && facts.system_blas->is_reference) {
    speeds.system_blas = blas_rates(*facts.system_blas, 1).best;
  }
  if (facts.has_too_many_threads()) {
    constexpr size_t most_threads = 64;  // Each takes a large buffer.
    speeds.blas_on_own_cores = blas_rates(*facts.blas, facts.share.cores).mean;
    speeds.blas_as_asked =
        blas_rates(*facts.blas, std::min(facts.asked_threads(), most_threads)).mean;
  }
}

// Collective, for two ranks or more. Only the root's result counts.
Network measure_network(const Site& site) {
  const Topology topology = make_topology(site.world, site.host);
  Network network{.nodes = topology.nodes};
  if (network.nodes > 1 && !site.host.is_root()) {
    return network;
  }
  const Communicator& ranks = network.nodes > 1 ? topology.across : site.world;
  network.small_seconds = allreduce_seconds(ranks, 1, 16);
  network.large_seconds = allreduce_seconds(ranks, Network::large_bytes / sizeof(float), 1);

  // Ranks beyond a power of two first hand their part in, and then get the result back.
  const auto rounds = static_cast<double>(std::bit_width(ranks.size()) - 1);
  const double extra = std::has_single_bit(ranks.size()) ? 0 : 2;
  const double crossings = extra + 2 * (1 - std::exp2(-rounds));
  network.latency = network.small_seconds / (extra + rounds);
  network.bandwidth = crossings * Network::large_bytes / network.large_seconds;
  return network;
}

}  // namespace

Diagnosis diagnose(const Site& site) {
  const Communicator& world = site.world;
  Diagnosis diagnosis{.facts = quick_facts(site)};
  add_blas(diagnosis.facts);
  diagnosis.facts.system_blas = system_blas();
  add_speeds(diagnosis.facts, world);
  if (world.size() > 1) {
    diagnosis.network = measure_network(site);
  }

  std::vector<RankReport> reports{report_of(diagnosis.facts)};
  if (!world.is_root()) {
    world.send(to_packet(reports.front()), 0);
    return diagnosis;
  }
  for (size_t rank = 1; rank < world.size(); ++rank) {
    reports.push_back(from_packet<RankReport>(world.receive(rank)));
  }
  diagnosis.findings = compare(reports);
  return diagnosis;
}

}  // namespace mlptrain::doctor
