#pragma once

#include <mpi.h>

#include "parallel/communicator.hpp"

namespace mlptrain {

struct Communicator::Handle {
  MPI_Comm comm;
};

/// A communicator that someone else owns, such as `MPI_COMM_WORLD`.
Communicator borrow(MPI_Comm comm);

}  // namespace mlptrain
