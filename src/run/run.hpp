#pragma once

#include "parallel/communicator.hpp"
#include "run/observer.hpp"
#include "run/request.hpp"

namespace mlptrain {

/// Collective: starts or resumes the run of one model that the request means, and takes it as far
/// as it can go. Bad input, divergence and a failed write are thrown on every rank as an
/// `AgreedError`.
Result train_one(const Communicator& world, const Request& request, Observer& observer);

}  // namespace mlptrain
