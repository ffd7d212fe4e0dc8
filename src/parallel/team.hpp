#pragma once

#include <functional>

#include "base/thread_pool.hpp"
#include "parallel/barrier.hpp"
#include "parallel/node_memory.hpp"
#include "parallel/topology.hpp"

namespace mlptrain {

/// All threads of all ranks of a node, working on one task in shared memory. Long tasks can be
/// stopped: they then end early, in step with each other, and their results are void.
class Team {
 public:
  /// One worker's end of the team.
  class alignas(128) Member {
   public:
    /// Local and cheap: whether to skip the work before the next meeting.
    bool should_stop();
    /// A barrier. It returns false, to all members alike, once any has been asked to stop.
    bool meet();
    /// The next of 0, 1, 2 and so on that no member has taken since the last meeting.
    size_t take_number();

    WorkerId id;    ///< In the node.
    size_t thread;  ///< In the rank.

   private:
    friend Team;
    Member(Team& team, size_t own_thread, bool crowded);

    Team& team_;
    Barrier barrier_;
    std::uint64_t meetings_ = 0;
  };

  /// Collective over the node. The references must outlive the team. Each rank's first thread polls
  /// `should_stop`, which may be empty.
  Team(const Topology& topology, ThreadPool& threads, bool crowded,
       std::function<bool()> should_stop);

  /// Collective over the node: calls `task(member)` on each of this rank's threads.
  template <class Task>
  void run(const Task& task) {
    threads_.run([&](size_t thread) { task(members_[thread]); });
  }

  /// Collective over all ranks: adds up the nodes' shared arrays, which a meeting has completed.
  void sum_across_nodes(std::span<double> shared);
  /// Whether this node has been stopped, which is for good.
  [[nodiscard]] bool is_stopped() const { return stopping_meeting().load() != 0; }

  [[nodiscard]] const Topology& topology() const { return topology_; }
  [[nodiscard]] size_t size() const { return topology_.node.size() * threads_.count(); }
  [[nodiscard]] size_t threads() const { return threads_.count(); }
  /// Whether rank 0 is on this node.
  [[nodiscard]] bool has_root() const { return topology_.node_ranks.begin == 0; }
  /// How long this rank's first thread has waited for others and for the network.
  [[nodiscard]] double waiting_seconds() const { return waiting_seconds_; }

 private:
  // The number of the first meeting that says to stop, or 0.
  [[nodiscard]] std::atomic_ref<std::uint64_t> stopping_meeting() const;
  // Two take turns, so that one can be cleared while another is in use.
  [[nodiscard]] std::atomic_ref<std::uint64_t> counter(std::uint64_t meetings) const;

  const Topology& topology_;
  ThreadPool& threads_;
  std::function<bool()> should_stop_;
  NodeMemory memory_;
  std::vector<Member> members_;
  double waiting_seconds_ = 0;
};

/// Zeroed doubles that a team shares. Making and destroying them are collective over its node.
class SharedDoubles {
 public:
  SharedDoubles(const Team& team, size_t size) : memory_(team.topology().node, 2 * size) {}

  [[nodiscard]] double* data() const { return reinterpret_cast<double*>(memory_.data()); }
  [[nodiscard]] std::span<double> span() const { return {data(), memory_.span().size() / 2}; }

 private:
  NodeMemory memory_;
};

}  // namespace mlptrain
