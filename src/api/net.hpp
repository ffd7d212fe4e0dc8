#pragma once

#include "mlptrain/mlptrain.hpp"
#include "model/model.hpp"

namespace mlptrain {

/// A friend of `Net`, which keeps `Model` out of the public header.
struct NetMaker {
  static Net from(Model model);
};

}  // namespace mlptrain
