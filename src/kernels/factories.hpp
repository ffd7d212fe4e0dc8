#pragma once

#include "kernels/backend.hpp"

namespace mlptrain {

/// Register-tiled products on Highway. It runs a panel of 64 rows through every layer while the
/// panel is in cache, and gives the sink the gradient in chunks of a few tiles.
std::unique_ptr<Backend> make_fused_backend(const Workload& workload);

/// `DoublePass`, row by row: the answer that the fast back ends are tested against.
std::unique_ptr<Backend> make_reference_backend(const Workload& workload);

/// Every product is a oneDNN inner-product primitive, run by one thread on its own rows.
std::unique_ptr<Backend> make_onednn_backend(const Workload& workload);

std::string onednn_version();

}  // namespace mlptrain
