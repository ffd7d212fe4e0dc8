#pragma once

#include <string>

#include "parallel/communicator.hpp"

namespace mlptrain {

/// The MPI lifetime of a program. MPI starts only under a launcher such as `mpirun` or `srun`,
/// because starting it alone costs a third of a second and gains nothing.
class Launch {
 public:
  Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  [[nodiscard]] const Communicator& world() const { return world_; }
  /// The value of `OMPI_MCA_osc`, if it would not have let ranks share memory. Otherwise empty.
  [[nodiscard]] const std::string& overruled_windows() const { return overruled_windows_; }

  /// Ends every rank, for an error that the others do not know about.
  [[noreturn]] void abort(int exit_code) const;

 private:
  bool started_ = false;
  Communicator world_;
  std::string overruled_windows_;
};

/// A private copy of a host program's communicator, from the address of its `MPI_Comm`. Collective.
Communicator join_host(const void* communicator);

/// An `MPI_Comm` for a Fortran program's handle, as `join_host` takes it.
std::shared_ptr<const void> from_fortran_handle(int handle);

/// How many processes the launcher says it has started, and which of them this is.
WorkerId launch_rank();

/// Such as "Open MPI v4.1.4".
std::string mpi_version();

}  // namespace mlptrain
