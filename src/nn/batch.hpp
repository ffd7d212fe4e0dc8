#pragma once

#include <cstdint>
#include <span>

#include "nn/objective.hpp"

namespace mlptrain {

/// Samples, each as the address of its inputs, which its targets follow. They lie in a `Buffer`,
/// so a vector load may run past the end of one.
using Rows = std::span<const float* const>;

/// One worker's part of a global batch.
struct Batch {
  Rows rows;
  size_t global_rows = 0;
  /// With dropout, the seed of each row's mask. A vector load may run past the last.
  const std::uint32_t* keys = nullptr;
};

}  // namespace mlptrain
