#include "parallel/launch.hpp"

#include <array>
#include <cstdlib>

#include "parallel/mpi_handle.hpp"

namespace mlptrain {
namespace {

bool has_launcher() {
  // A batch script also has SLURM_PROCID; only a task started by srun has a step's task count.
  constexpr std::array signs{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK",   "PMI_RANK",
                             "MV2_COMM_WORLD_SIZE",  "PALS_RANKID", "ALPS_APP_PE"};
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  return (tasks != nullptr && std::string_view(tasks) != "1") ||
         std::any_of(signs.begin(), signs.end(),
                     [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

Launch::Launch() : started_(has_launcher()) {
  if (started_) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    world_ = borrow(MPI_COMM_WORLD);
  }
}

Launch::~Launch() {
  if (started_) {
    // A launcher kills the job at the first non-zero exit, so wait until the root has had its say.
    world_.barrier();
    MPI_Finalize();
  }
}

void Launch::abort(int exit_code) const {
  if (started_) {
    MPI_Abort(MPI_COMM_WORLD, exit_code);
  }
  std::_Exit(exit_code);
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string whole = text.data();
  return whole.substr(0, whole.find_first_of(",\n"));
}

}  // namespace mlptrain
