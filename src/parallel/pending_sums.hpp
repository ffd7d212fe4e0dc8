#pragma once

#include <memory>
#include <span>
#include <vector>

#include "parallel/communicator.hpp"

namespace mlptrain {

/// Sums over ranks that travel while the caller computes. All ranks start them in the same order.
///
/// They go by halving and doubling, one after the other. `MPI_Iallreduce` advances only while it is
/// polled too, and libraries give it algorithms with a round or a message for every rank.
class PendingSums {
 public:
  /// Up to `most` sums may be started before each `finish`, each of up to `longest` values.
  PendingSums(Communicator ranks, size_t most, size_t longest);
  PendingSums(const PendingSums&) = delete;
  PendingSums& operator=(const PendingSums&) = delete;
  ~PendingSums();

  /// The values must be left alone until `finish`.
  void start(std::span<float> values);
  /// The sums move on only during calls.
  void poll() { advance(false); }
  void finish();

 private:
  // One exchange with one rank.
  struct Round {
    size_t partner;
    std::span<float> sent;
    std::span<float> received;
    bool adds;  // What arrives is added to `received`, and does not replace it.
  };
  struct Requests;

  void plan_halving(std::span<float> values, size_t distance);
  void post(const Round& round);
  void advance(bool waits);

  Communicator ranks_;
  std::vector<Round> rounds_;
  size_t done_ = 0;
  bool is_posted_ = false;
  std::vector<float> arrived_;
  std::unique_ptr<Requests> requests_;
};

}  // namespace mlptrain
