#pragma once

#include <functional>
#include <string>
#include "kernels/vector_unit.hpp"

namespace mlptrain::onednn {

/// The best vector unit that oneDNN dispatches to.
VectorUnit vector_unit();

bool has_bf16();
bool has_amx();

/// Whether a primitive can be kept to the thread that calls it, as the back end needs. A oneDNN
/// that is built on TBB, SYCL or a thread pool has threads of its own.
bool runs_on_one_thread();

/// One layer of the kind that training runs, to time the library by.
struct Probe {
  std::string implementation;   ///< Such as "x64:gemm:jit".
  std::function<double()> run;  ///< On one thread. Returns the number of operations.
};

Probe make_probe();

}  // namespace mlptrain::onednn
