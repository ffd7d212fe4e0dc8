#pragma once

#include "parallel/communicator.hpp"
#include "run/observer.hpp"
#include "run/request.hpp"

namespace mlptrain {

/// Collective: starts or resumes the run, sweep or ensemble that the request means, and takes it as
/// far as it can go. Bad input and failures are thrown on every rank as an `AgreedError`.
Result train(const Communicator& world, const Request& request, Observer& observer);

}  // namespace mlptrain
