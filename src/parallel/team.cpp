#include "parallel/team.hpp"

#include "base/clock.hpp"

namespace mlptrain {
namespace {

// The stopping meeting and two counters, two cache lines apart. The barrier's memory follows.
constexpr size_t word_floats = 2 * line_floats;
constexpr size_t own_floats = 3 * word_floats;

}  // namespace

Team::Team(const Topology& topology, ThreadPool& threads, bool crowded,
           std::function<bool()> should_stop)
    : topology_(topology),
      threads_(threads),
      should_stop_(std::move(should_stop)),
      memory_(topology.node, own_floats + Barrier::floats_for(size())) {
  for (size_t thread = 0; thread < threads.count(); ++thread) {
    members_.push_back({*this, thread, crowded});
  }
}

Team::Member::Member(Team& team, size_t own_thread, bool crowded)
    : id{team.topology_.node.rank() * team.threads() + own_thread, team.size()},
      thread(own_thread),
      team_(team),
      barrier_(team.memory_.data() + own_floats, id, crowded, team.threads_.failed()) {}

std::atomic_ref<std::uint64_t> Team::stopping_meeting() const {
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(memory_.data()));
}

std::atomic_ref<std::uint64_t> Team::counter(std::uint64_t meetings) const {
  float* place = memory_.data() + (1 + meetings % 2) * word_floats;
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(place));
}

size_t Team::Member::take_number() {
  return team_.counter(meetings_).fetch_add(1, std::memory_order_relaxed);
}

bool Team::Member::should_stop() {
  if (thread == 0 && team_.should_stop_ && team_.should_stop_()) {
    std::uint64_t none = 0;
    team_.stopping_meeting().compare_exchange_strong(none, meetings_ + 1);
  }
  return team_.is_stopped();
}

// A member that has already left this meeting may name the next, which must not count yet.
bool Team::Member::meet() {
  if (id.index == 0) {
    team_.counter(meetings_ + 1).store(0, std::memory_order_relaxed);
  }
  const Stopwatch watch;
  barrier_.wait();
  if (thread == 0 && barrier_.has_partners()) {
    team_.waiting_seconds_ += watch.seconds();
  }
  const std::uint64_t stopping = team_.stopping_meeting().load();
  return ++meetings_ < stopping || stopping == 0;
}

void Team::sum_across_nodes(std::span<double> shared) {
  if (topology_.nodes > 1) {
    const Stopwatch watch;
    if (const size_t link = topology_.node.rank(); link < topology_.links) {
      const Range slice = share(shared.size(), {link, topology_.links}, line_floats);
      topology_.across.sum(shared.subspan(slice.begin, slice.size()));
    }
    topology_.node.barrier();
    waiting_seconds_ += watch.seconds();
  }
}

}  // namespace mlptrain
