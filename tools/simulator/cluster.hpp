#pragma once

#include <functional>
#include <string>

#include "parallel/communicator.hpp"

namespace mlptrain::simulator {

inline constexpr size_t cores_per_node = 64;

/// Nodes on one switch, each with a link of 100 Gb/s both ways, 1 us from node to node.
struct Setup {
  size_t ranks = 1;
  size_t ranks_per_node = cores_per_node;
  std::string allreduce;  ///< SimGrid's name for the algorithm.
  /// Divides every bandwidth. Messages that are as many times shorter then take the true time.
  double fold = 1;
  bool counts_computation = false;  ///< Whether real work moves the simulated time on.
};

/// Runs `work` on every simulated rank. They share this process. It can be called once.
void simulate(const Setup& setup, const std::function<void(const Communicator& world)>& work);

/// Simulated time, which messages and `spend` move on.
double now();
void spend(double seconds);

}  // namespace mlptrain::simulator
