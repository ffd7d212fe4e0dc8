#pragma once

#include <filesystem>

#include "config/config.hpp"
#include "run/summary.hpp"

namespace mlptrain {

struct Request {
  Config config;
  std::filesystem::path output;  ///< Empty for a numbered run under `runs/`.
  bool fresh = false;
};

/// Every rank learns the status. The rest is only on the root.
struct Result {
  Summary summary;
  std::filesystem::path model;
  bool was_finished = false;  ///< By an earlier start, so that this one had nothing to do.
};

}  // namespace mlptrain
