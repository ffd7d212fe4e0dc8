#pragma once

#include <string>
#include <vector>
#include "parallel/topology.hpp"

namespace mlptrain::doctor {

/// What a run would gain from. A check of anything else would only be noise.
struct Needs {
  bool blas = false;        ///< It factors a matrix, for orthogonal weights or PCA.
  bool more_cores = false;  ///< It would start more threads if it had the cores.
};

/// The checks that cost nothing, for this rank's machine, one line each. It is not collective.
/// Crowded cores and /dev/shm are left to training, which knows how much of them it needs.
std::vector<std::string> quick_warnings(const Site& site, Needs needs = {});

}  // namespace mlptrain::doctor
