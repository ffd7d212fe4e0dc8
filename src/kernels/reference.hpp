#pragma once

#include "kernels/backend.hpp"

namespace mlptrain {

/// `DoublePass`, row by row: the answer that the fast back ends are tested against.
std::unique_ptr<Backend> make_reference_backend(const Workload& workload);

}  // namespace mlptrain
