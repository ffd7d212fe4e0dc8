#pragma once

#include "parallel/communicator.hpp"

namespace mlptrain::cli {

/// Thrown on the tasks that leave the explanation to the first.
struct ExplainedElsewhere {};

/// Throws if the launcher started several tasks that MPI has not joined up. Each would do all the
/// work on its own, and write the same files.
void require_joined(const Communicator& world);

}  // namespace mlptrain::cli
