#pragma once

#include "train/exchange.hpp"

namespace mlptrain {

/// Adds up partial gradients: within a node through its shared memory, each worker taking a slice,
/// and then between nodes by MPI, each linking rank taking a slice.
std::unique_ptr<Exchange> make_summing_exchange(const ExchangeSetting& setting);

}  // namespace mlptrain
