#pragma once

#include "mlptrain/mlptrain.hpp"
#include "model/model.hpp"

namespace mlptrain {

Net net_of(Model model);

}  // namespace mlptrain
