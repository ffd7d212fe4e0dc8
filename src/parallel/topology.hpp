#pragma once

#include "parallel/communicator.hpp"

namespace mlptrain {

/// How the ranks of one run are grouped. A "node" is a set of ranks that share memory: all those
/// on a host or, where that is turned off or too small, one rank.
struct Topology {
  Communicator world;
  Communicator node;
  /// The ranks with this one's place in their node. Those of the first `links` places span every
  /// node, and carry the traffic between nodes side by side.
  Communicator across;
  size_t links = 1;
  size_t nodes = 1;
  size_t largest_node = 1;
};

/// Collective. `node` is this rank's part of `world`, in the same order; the default makes each
/// rank a node of its own.
Topology make_topology(const Communicator& world, const Communicator& node = {});

/// What one rank may use of its host.
struct HostShare {
  size_t cores = 1;  ///< The least that any rank has to itself, and at least one.
  size_t ranks = 1;  ///< How many ranks run on this host.
  double host_cores = 1;
};

/// Collective. Divides each core between the ranks whose affinity masks hold it, within the
/// control group's quota. `host` is `world.split_by_node()`.
HostShare share_host(const Communicator& world, const Communicator& host);

}  // namespace mlptrain
