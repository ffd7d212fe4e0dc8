#pragma once

#include <memory>
#include <span>

#include "parallel/communicator.hpp"

namespace mlptrain {

/// Sums over ranks that travel while the caller computes. All ranks start them in the same order.
class PendingSums {
 public:
  /// `most` may be under way at once.
  PendingSums(Communicator ranks, size_t most);
  PendingSums(const PendingSums&) = delete;
  PendingSums& operator=(const PendingSums&) = delete;
  ~PendingSums();

  /// Fewer than 2^31 values, which must be left alone until `finish`.
  void start(std::span<float> values);
  /// MPI moves them on only while it is called.
  void poll();
  void finish();

 private:
  struct Requests;

  Communicator ranks_;
  std::unique_ptr<Requests> requests_;
};

}  // namespace mlptrain
