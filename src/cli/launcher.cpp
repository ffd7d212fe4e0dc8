#include "cli/launcher.hpp"

#include <fmt/format.h>

#include <ctime>

#include <cmath>
#include "base/machine.hpp"
#include "base/periodic_timer.hpp"
#include "base/text.hpp"
#include "mlptrain/error.hpp"
#include "parallel/launch.hpp"

namespace mlptrain::cli {

double allotted_seconds() {
  const double end = std::strtod(environment("SLURM_JOB_END_TIME").c_str(), nullptr);
  const double left = end - static_cast<double>(std::time(nullptr));
  return end > 0 ? left - std::clamp(left / 10, 1.0, 120.0) : HUGE_VAL;
}

bool is_one_of_many_roots(const Communicator& world) {
  const WorkerId id = launch_rank();
  if (world.size() > 1 || id.count <= 1) {
    return false;
  }
  if (id.index == 0) {
    throw InputError("the launcher",
                     fmt::format("it started {} tasks, but MPI sees each as a separate rank 0",
                                 with_commas(id.count)),
                     fmt::format("With srun, add --mpi=pmix, or another from srun --mpi=list. With "
                                 "mpirun, use the one of {}.",
                                 mpi_version()));
  }
  sleep_seconds(1);  // The launcher may end them all at the first exit.
  return true;
}

}  // namespace mlptrain::cli
