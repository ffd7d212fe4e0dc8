#pragma once

#include "mlptrain/mlptrain.hpp"
#include "model/model.hpp"

namespace mlptrain {

struct NetMaker {
  static Net from(Model model);
};

}  // namespace mlptrain
