#pragma once

#include <memory>

#include "kernels/backend.hpp"
#include "parallel/topology.hpp"

namespace mlptrain {

struct EngineOptions {
  BackendKind backend = BackendKind::automatic;
  size_t threads = 0;  ///< For each rank; 0 leaves it to the rule.
  bool shared_memory = true;
};

/// What is to be trained, as far as it bears on where and how.
struct Demand {
  Shape shape;
  Loss loss = Loss::mse;
  size_t batch_size = 1;
  size_t table_floats = 0;
};

/// Who does what. A worker is one thread of one rank. All of it follows from rules, never from
/// timing, because it decides the order of sums and so the last bits of the result.
struct Deployment {
  Topology topology;
  size_t threads = 1;
  BackendKind backend_kind = BackendKind::automatic;
  std::unique_ptr<Backend> backend;
  bool pooled = false;            ///< A node's workers form one `Pool`.
  bool crowded = false;           ///< Workers outnumber cores.
  bool short_of_sharing = false;  ///< Shared memory was wanted, but is too small.

  [[nodiscard]] Seat seat_in_world(size_t thread) const { return seat(topology.world, thread); }
  [[nodiscard]] Seat seat_in_node(size_t thread) const { return seat(topology.node, thread); }

 private:
  [[nodiscard]] Seat seat(const Communicator& ranks, size_t thread) const {
    return {ranks.rank() * threads + thread, ranks.size() * threads};
  }
};

/// Collective. Throws an agreed `InputError` if the work does not fit in memory. `host` stands in
/// for the ranks on this host, so that a test can have several hosts on one machine.
Deployment deploy(const Communicator& world, const Communicator& host, const EngineOptions& options,
                  const Demand& demand);

/// The rule behind `threads = "auto"`, for a rank that has `cores` to itself.
size_t useful_threads(const Demand& demand, BackendKind backend, size_t ranks, size_t cores);

}  // namespace mlptrain
