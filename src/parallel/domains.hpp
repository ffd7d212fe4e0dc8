#pragma once

#include <memory>
#include <vector>

#include "parallel/communicator.hpp"

namespace mlptrain {

/// The NUMA domains that a node's workers run in. They decide where memory lies, and never a
/// result.
class Domains {
 public:
  /// One domain, for any number of workers.
  Domains() = default;
  /// From the system's number for each worker's domain. The workers of a rank that `roams` may run
  /// in several.
  Domains(std::vector<size_t> of_workers, bool roams);

  [[nodiscard]] size_t count() const { return std::max<size_t>(1, used_.size()); }
  /// Among those in use.
  [[nodiscard]] size_t index_of(size_t worker) const;
  /// A worker among those of its domain.
  [[nodiscard]] WorkerId within_domain(WorkerId worker) const;

  /// While the result lives, the calling thread stays in this worker's domain.
  [[nodiscard]] std::shared_ptr<void> confine(size_t worker) const;

 private:
  std::vector<size_t> of_workers_;
  std::vector<size_t> used_;
  bool roams_ = false;
};

/// Collective over the node. A worker that may run in several domains is dealt one of them, unless
/// all workers fit in one: other jobs may then be using the rest. A build without hwloc finds one.
Domains find_domains(const Communicator& node, size_t threads);

}  // namespace mlptrain
