#include "parallel/domains.hpp"

#include <algorithm>
#include <set>

#ifdef MLPTRAIN_HWLOC
#include <hwloc.h>
#endif

namespace mlptrain {
namespace {

// The domains that this thread may run in.
struct Allowed {
  std::vector<size_t> domains{0};
  size_t cores_in_one = SIZE_MAX;
};

#ifdef MLPTRAIN_HWLOC

hwloc_topology_t machine() {
  static const std::shared_ptr<hwloc_topology> loaded = [] {
    hwloc_topology_t topology = nullptr;
    hwloc_topology_init(&topology);
    hwloc_topology_load(topology);
    return std::shared_ptr<hwloc_topology>(topology, hwloc_topology_destroy);
  }();
  return loaded.get();
}

using CpuSet = std::shared_ptr<hwloc_bitmap_s>;

CpuSet own_cpus() {
  CpuSet cpus(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  hwloc_get_cpubind(machine(), cpus.get(), HWLOC_CPUBIND_THREAD);
  return cpus;
}

Allowed allowed_domains() {
  const CpuSet left = own_cpus();
  Allowed allowed{{}};
  for (hwloc_obj_t domain = nullptr;
       (domain = hwloc_get_next_obj_by_type(machine(), HWLOC_OBJ_NUMANODE, domain)) != nullptr;) {
    if (hwloc_bitmap_intersects(left.get(), domain->cpuset) != 0) {
      // A second kind of memory beside the same cores makes no further domain.
      hwloc_bitmap_andnot(left.get(), left.get(), domain->cpuset);
      allowed.domains.push_back(domain->logical_index);
      allowed.cores_in_one =
          hwloc_get_nbobjs_inside_cpuset_by_type(machine(), domain->cpuset, HWLOC_OBJ_CORE);
    }
  }
  return allowed.domains.empty() ? Allowed() : allowed;
}

std::shared_ptr<void> bind_thread(size_t domain) {
  const CpuSet before = own_cpus();
  const CpuSet inside = own_cpus();
  hwloc_bitmap_and(
      inside.get(), inside.get(),
      hwloc_get_obj_by_type(machine(), HWLOC_OBJ_NUMANODE, static_cast<unsigned>(domain))->cpuset);
  hwloc_set_cpubind(machine(), inside.get(), HWLOC_CPUBIND_THREAD);
  return {nullptr,
          [before](void*) { hwloc_set_cpubind(machine(), before.get(), HWLOC_CPUBIND_THREAD); }};
}

#else

Allowed allowed_domains() {
  return {};
}

std::shared_ptr<void> bind_thread(size_t) {
  return nullptr;
}

#endif

}  // namespace

Domains::Domains(std::vector<size_t> of_workers, bool roams)
    : of_workers_(std::move(of_workers)), roams_(roams) {
  const std::set<size_t> used(of_workers_.begin(), of_workers_.end());
  used_.assign(used.begin(), used.end());
}

size_t Domains::index_of(size_t worker) const {
  return count() == 1 ? 0 : std::ranges::find(used_, of_workers_[worker]) - used_.begin();
}

WorkerId Domains::within_domain(WorkerId worker) const {
  if (count() == 1) {
    return worker;
  }
  const auto before = [&](size_t end) -> size_t {
    return std::ranges::count(std::span(of_workers_).first(end), of_workers_[worker.index]);
  };
  return {before(worker.index), before(worker.count)};
}

std::shared_ptr<void> Domains::confine(size_t worker) const {
  return roams_ && count() > 1 ? bind_thread(of_workers_[worker]) : nullptr;
}

Domains find_domains(const Communicator& node, size_t threads) {
  const size_t workers = node.size() * threads;
  if (workers == 1) {
    return {};
  }
  const Allowed allowed = allowed_domains();
  const size_t choices = workers > allowed.cores_in_one ? allowed.domains.size() : 1;
  std::vector<double> of_workers(workers);
  for (size_t worker = node.rank() * threads; worker < (node.rank() + 1) * threads; ++worker) {
    of_workers[worker] = static_cast<double>(allowed.domains[worker * choices / workers]);
  }
  node.sum(of_workers);
  return {{of_workers.begin(), of_workers.end()}, choices > 1};
}

}  // namespace mlptrain
