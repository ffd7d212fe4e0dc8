#pragma once

#include <span>

#include "base/range.hpp"

namespace mlptrain {

/// Samples, each as the address of its inputs, which its targets follow. They lie in a `Buffer`,
/// so a vector load may run past the end of one.
using Rows = std::span<const float* const>;

/// One worker's part of a global batch.
struct Batch {
  Rows rows;
  size_t global_rows = 0;
};

enum class Loss {
  mse,            ///< The mean over rows and outputs of the squared error.
  cross_entropy,  ///< The mean over rows, of a softmax. A row's one target is its class index.
};

/// As configs and files spell it.
constexpr const char* loss_name(Loss loss) {
  return loss == Loss::mse ? "mse" : "cross_entropy";
}

constexpr size_t target_count(Loss loss, size_t outputs) {
  return loss == Loss::cross_entropy ? 1 : outputs;
}

}  // namespace mlptrain
