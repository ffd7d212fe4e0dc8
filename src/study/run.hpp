#pragma once

#include "model/blend.hpp"
#include "store/summary.hpp"
#include "study/observer.hpp"

namespace mlptrain {

struct Request {
  Config config;
  std::filesystem::path output;  ///< Empty for a numbered run under `runs/`.
  bool fresh = false;
  static constexpr double seconds_to_ask = 20;
  /// What a batch system has left of the job. Only rank 0 asks, and again once that has run out. It
  /// answers within `seconds_to_ask`.
  std::function<double()> allotted_seconds = [] { return HUGE_VAL; };
  bool keeps_files = true;  ///< Otherwise it leaves nothing but its result.
  bool reviews = true;      ///< Otherwise the model gets no intervals, and no warnings.
};

/// Every rank learns the status. The rest is only on rank 0.
struct Result {
  Summary summary;
  std::filesystem::path model_file;
  std::optional<Blend> model;  ///< Unless the run `was_finished`, or no trial has weights yet.
  bool was_finished = false;   ///< By an earlier start, so that this one had nothing to do.
};

/// Collective: starts or resumes the run that the request means, be it one trial, an ensemble or a
/// search, and takes it as far as it can go. Bad input, divergence and a failed write are thrown on
/// every rank as an `AgreedError`.
Result run_study(const Communicator& world, const Request& request, Observer& observer);

}  // namespace mlptrain
