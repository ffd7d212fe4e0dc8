#include "parallel/launch.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "base/machine.hpp"
#include "mlptrain/error.hpp"
#include "parallel/mpi_handle.hpp"

namespace mlptrain {
namespace {

// As in `timeout 60 mlptrain ...`, which every task runs.
bool wraps_this_program(long process) {
  std::ifstream words("/proc/" + std::to_string(process) + "/cmdline");
  for (std::string word; std::getline(words, word, '\0');) {
    if (word.substr(word.rfind('/') + 1) == program_invocation_short_name) {
      return true;
    }
  }
  return false;
}

// The shell of `srun --pty` is task 0 of its step, and hands that step's variables to every
// program, though each is alone. A step that is started from it has no terminal.
bool is_in_interactive_shell() {
  if (environment("SLURM_PTY_PORT").empty() || environment("SLURM_PROCID") != "0" ||
      !environment("OMPI_COMM_WORLD_SIZE").empty() || !environment("MPI_LOCALNRANKS").empty()) {
    return false;
  }
  const long task = std::strtol(environment("SLURM_TASK_PID").c_str(), nullptr, 10);
  const std::optional<ProcessState> shell = process_state(task);
  return !shell || (shell->has_terminal && !wraps_this_program(task));
}

// Shared windows are our only one-sided communication, and of Open MPI's components only "sm" has
// them. Returns any other choice that the environment had made.
std::string choose_shared_windows() {
#ifdef OPEN_MPI
  const std::string chosen = environment("OMPI_MCA_osc");
  setenv("OMPI_MCA_osc", "sm", 1);
  const bool allows_sm = chosen.starts_with('^') != (chosen.find("sm") != std::string::npos);
  return allows_sm ? "" : chosen;
#else
  return "";
#endif
}

bool has_launcher() {
  if (is_in_interactive_shell()) {
    return false;
  }
  constexpr std::array signs{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK",   "PMI_RANK",
                             "MV2_COMM_WORLD_SIZE",  "PALS_RANKID", "ALPS_APP_PE"};
#ifdef OPEN_MPI
  // Started by srun without PMIx or PMI-2, it would abort before we could say what to do.
  const bool by_srun = false;
#else
  const bool by_srun = launch_rank().count > 1;
#endif
  return by_srun || std::any_of(signs.begin(), signs.end(),
                                [](const char* name) { return !environment(name).empty(); });
}

void require_running_mpi() {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_started == 0 || has_ended != 0) {
    throw InputError(
        "the communicator", "MPI is not running",
        "Call MPI_Init first, in the MPI that mlptrain was built with, or give no communicator.");
  }
}

}  // namespace

Launch::Launch() : started_(has_launcher()) {
  if (started_) {
    overruled_windows_ = choose_shared_windows();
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

Communicator join_host(const void* communicator) {
  require_running_mpi();
  const MPI_Comm host = *static_cast<const MPI_Comm*>(communicator);
  if (host == MPI_COMM_NULL) {
    throw InputError("the communicator", "it is MPI_COMM_NULL",
                     "Make the call only on the ranks that belong to it.");
  }
  return borrow(host).split(0);
}

std::shared_ptr<const void> from_fortran_handle(int handle) {
  require_running_mpi();
  return std::make_shared<MPI_Comm>(MPI_Comm_f2c(handle));
}

WorkerId launch_rank() {
  // Inside a job, mpirun starts its own helpers through srun, so its word counts first.
  constexpr std::array<std::pair<const char*, const char*>, 3> variables{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  for (const auto& [index, count] : variables) {
    if (!environment(count).empty() && !is_in_interactive_shell()) {
      return {std::strtoul(environment(index).c_str(), nullptr, 10),
              std::strtoul(environment(count).c_str(), nullptr, 10)};
    }
  }
  return {};
}

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string whole = text.data();
  return whole.substr(0, whole.find_first_of(",\n"));
}

}  // namespace mlptrain
