#pragma once

namespace mlptrain::simd {

/// Runs independent multiply-adds for a millisecond or two, as fast as one core can, and returns
/// the number of float32 operations.
double multiply_adds();

}  // namespace mlptrain::simd
