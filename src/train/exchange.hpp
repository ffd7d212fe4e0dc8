#pragma once

#include <atomic>
#include <memory>

#include "train/replica.hpp"

namespace mlptrain {

/// One worker's part in turning everyone's rows into one update. Each parameter is updated by one
/// worker of each node.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Collective over all workers, once each has propagated its rows. On return, the node's
  /// parameters are those of the next step.
  virtual void update(Pass& pass, const simd::AdamStep& step) = 0;
};

/// `abandoned` ends any wait for other workers.
std::unique_ptr<Exchange> make_exchange(const Deployment& deployment, const Replica& replica,
                                        size_t thread, const std::atomic<bool>& abandoned);

}  // namespace mlptrain
