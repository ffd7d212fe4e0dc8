#pragma once

#include "kernels/backend.hpp"

namespace mlptrain {

/// Our own register tiles. It carries 64 rows at a time through every layer while they are in
/// cache, and hands over the gradient a few tiles at a time.
std::unique_ptr<Backend> make_fused_backend(const Workload& workload);

}  // namespace mlptrain
