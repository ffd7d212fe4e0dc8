#pragma once

#include "config/config.hpp"
#include "parallel/communicator.hpp"

namespace mlptrain {

/// Collective: the config that `parse(more_overrides)` gives. If it starts from an ONNX graph or
/// from a model in memory, that decides the network's shape, unless the config does.
Config parse_with_inherited_shape(
    const Communicator& world, const std::function<Config(const std::vector<std::string>&)>& parse);

}  // namespace mlptrain
