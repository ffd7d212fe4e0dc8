#include "parallel/topology.hpp"

#include <vector>

#include "base/machine.hpp"
#include "parallel/node_memory.hpp"

namespace mlptrain {

Topology make_topology(const Communicator& world, const Communicator& node) {
  Topology topology{.world = world,
                    .node = node,
                    .links = world.min(node.size()),
                    .largest_node = world.max(node.size())};
  if (topology.largest_node == 1) {
    topology.across = world;
    topology.nodes = world.size();
    topology.node_ranks = {world.rank(), world.rank() + 1};
    return topology;
  }
  size_t leader = world.rank();
  node.broadcast(leader);
  topology.across = world.split(node.rank(), leader);
  topology.nodes = topology.across.size();
  size_t first = node.is_root() ? topology.across.sum_below(node.size()) : 0;
  node.broadcast(topology.nodes);
  node.broadcast(first);
  topology.node_ranks = {first, first + node.size()};
  return topology;
}

std::vector<size_t> node_ends(const Topology& topology) {
  std::vector<size_t> ends;
  if (topology.node.is_root()) {
    for (const std::string& packet :
         topology.across.gather_all(to_packet(topology.node_ranks.end))) {
      ends.push_back(from_packet<size_t>(packet));
    }
  }
  topology.node.broadcast(ends);
  return ends;
}

Site survey_site(const Communicator& world) {
  const Communicator host = world.split_by_node();
  return {world, host, share_host(world, host), has_shared_windows(world, host)};
}

HostShare share_host(const Communicator& world, const Communicator& host) {
  const std::vector<size_t> mine = allowed_cores();
  std::vector<double> users(host.max(mine.back()) + 1);
  for (const size_t core : mine) {
    users[core] = 1;
  }
  host.sum(users);

  double cores = 0;
  for (const size_t core : mine) {
    cores += 1 / users[core];
  }
  const double quota = group_limits().cores;
  cores = std::min(cores, quota / static_cast<double>(host.size()));
  const auto in_use = std::count_if(users.begin(), users.end(), [](double n) { return n > 0; });
  constexpr double rounding = 1e-6;  // Three thirds of a core are a whole one.
  return {.cores = world.min(std::max<size_t>(1, static_cast<size_t>(cores + rounding))),
          .ranks = host.size(),
          .host_cores = std::min(quota, static_cast<double>(in_use))};
}

}  // namespace mlptrain
