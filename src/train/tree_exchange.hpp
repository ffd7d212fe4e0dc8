#pragma once

#include "train/exchange.hpp"

namespace mlptrain {

/// Adds up the gradients of tiles in the fixed order of train/sum_tree.hpp, wherever they are.
std::unique_ptr<Exchange> make_tree_exchange(const ExchangeSetting& setting);

}  // namespace mlptrain
