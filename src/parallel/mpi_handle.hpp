#pragma once

#include <mpi.h>

#include "parallel/communicator.hpp"

namespace mlptrain {

struct Communicator::Handle {
  MPI_Comm comm;
  /// Windows whose owners were destroyed by an exception. Parts of a communicator share its list.
  std::shared_ptr<std::vector<MPI_Win>> abandoned = std::make_shared<std::vector<MPI_Win>>();
};

/// A communicator that someone else owns, such as `MPI_COMM_WORLD`.
Communicator borrow(MPI_Comm comm);

}  // namespace mlptrain
