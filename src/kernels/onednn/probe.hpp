#pragma once

#include <functional>
#include <string>
#include "kernels/vector_unit.hpp"

namespace mlptrain::onednn {

/// The best vector unit that oneDNN dispatches to.
VectorUnit vector_unit();

/// One layer of the kind that training runs, to time the library by.
struct Probe {
  std::string implementation;   ///< Such as "x64:gemm:jit".
  std::function<double()> run;  ///< On one thread. Returns the number of operations.
};

Probe make_probe();

}  // namespace mlptrain::onednn
