#pragma once

#include "kernels/backend.hpp"

namespace mlptrain {

/// Every product is a oneDNN inner-product primitive, run by one thread on its own rows.
std::unique_ptr<Backend> make_onednn_backend(const Workload& workload);

std::string onednn_version();

}  // namespace mlptrain
