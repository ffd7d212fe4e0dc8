#pragma once

#include "parallel/communicator.hpp"

namespace mlptrain {

/// How the ranks of one run are grouped. A "node" is a set of ranks that share memory: all those
/// on a host or, where that is turned off or too small, one rank.
struct Topology {
  Communicator world;
  Communicator node;
  /// The ranks with the same node-local rank. The first `links` of these communicators span every
  /// node, and carry the inter-node traffic in parallel.
  Communicator across;
  size_t links = 1;
  size_t nodes = 1;
  size_t largest_node = 1;
  /// This node's ranks, counted node by node. Work is shared out in that order, so a node's part is
  /// all in one piece however the launcher numbered the ranks.
  Range node_ranks{0, 1};

  [[nodiscard]] WorkerId id() const { return {node_ranks.begin + node.rank(), world.size()}; }
};

/// Collective. `node` is this rank's part of `world`, in the same order; the default makes each
/// rank a node of its own.
Topology make_topology(const Communicator& world, const Communicator& node = {});

/// Collective: where each node's ranks end, as `node_ranks` counts them.
std::vector<size_t> node_ends(const Topology& topology);

/// What one rank may use of its host.
struct HostShare {
  size_t cores = 1;  ///< The least that any rank has to itself, and at least one.
  size_t ranks = 1;  ///< How many ranks run on this host.
  double host_cores = 1;
};

/// Collective. Divides each core between the ranks whose affinity masks hold it, within the
/// control group's quota. `host` is `world.split_by_node()`.
HostShare share_host(const Communicator& world, const Communicator& host);

/// A communicator, with this rank's host and its share of that host's cores.
struct Site {
  Communicator world;
  Communicator host;  ///< The ranks of `world` that are on this one's host.
  HostShare share;    ///< It also counts any other ranks of the job that are on this host.
  bool has_shared_windows = true;

  /// The ranks that do share memory with this one, if that is `wanted`.
  [[nodiscard]] Communicator node(bool wanted) const {
    return wanted && has_shared_windows ? host : Communicator();
  }
};

/// Collective.
Site survey_site(const Communicator& world);

}  // namespace mlptrain
