#include "cli/launch_check.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "mlptrain/error.hpp"
#include "parallel/launch.hpp"

namespace mlptrain::cli {

void require_joined(const Communicator& world) {
  const WorkerId id = launch_rank();
  if (world.size() > 1 || id.count <= 1) {
    return;
  }
  if (id.index > 0) {
    sleep_seconds(1);  // The launcher may end them all at the first exit.
    throw ExplainedElsewhere();
  }
  throw InputError("the launcher",
                   fmt::format("it started {} tasks, but MPI sees each as a separate rank 0",
                               with_commas(id.count)),
                   fmt::format("With srun, add --mpi=pmix, or another from srun --mpi=list. With "
                               "mpirun, use the one of {}.",
                               mpi_version()));
}

}  // namespace mlptrain::cli
