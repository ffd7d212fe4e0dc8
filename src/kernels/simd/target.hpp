#pragma once

#include <string>
#include <vector>

#include "base/range.hpp"

/// Vector loops, each written once and dispatched at run time to the best target of the CPU.
namespace mlptrain::simd {

/// Floats in one vector: a power of two up to 16.
size_t lanes();
bool has_fused_multiply_add();
std::string target_name();
std::string library_version();

/// The compiled targets that this CPU can run, best first.
std::vector<std::string> runnable_targets();

/// For tests and benchmarks: dispatches to one of `runnable_targets()`, or with an empty name to
/// the best. It holds for the whole process, and no back end may exist while it changes.
void force_target(const std::string& name);

/// Runs independent multiply-adds for a millisecond or two, as fast as one core can, and returns
/// the number of float32 operations.
double multiply_adds();

}  // namespace mlptrain::simd
