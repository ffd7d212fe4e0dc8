#pragma once

#include "kernels/backend.hpp"

namespace mlptrain {

/// Register-tiled products on Highway. It runs a panel of 64 rows through every layer while the
/// panel is in cache, and gives the sink the gradient in chunks of a few tiles.
std::unique_ptr<Backend> make_fused_backend(const Workload& workload);

}  // namespace mlptrain
