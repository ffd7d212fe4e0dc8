#pragma once

#include "parallel/communicator.hpp"

/// What the environment says of the job that this process is part of.
namespace mlptrain::cli {

/// The seconds until it is time to save before SLURM ends the job, or infinity if it names no end.
double allotted_seconds();

/// Whether the launcher started several processes that MPI has not joined up. Each would train on
/// its own, into the same folder. The first of them throws the explanation.
bool is_one_of_many_roots(const Communicator& world);

}  // namespace mlptrain::cli
