#pragma once

#include "kernels/simd/product.hpp"

/// Products on Arm's scalable vectors. Everything else runs on NEON, which such a CPU also has.
namespace mlptrain::simd {

/// The floats in an SVE vector, or 0 if this CPU has none.
size_t sve_lanes();

/// `multiply`, with the same bits as on NEON. It needs SVE, of any length.
void multiply_with_sve(const Product& product);

}  // namespace mlptrain::simd
