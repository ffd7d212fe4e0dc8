#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <thread>

#include "base/clock.hpp"
#include "formats/model_file.hpp"

namespace mlptrain::test {
namespace {

// Lets Open MPI 4 and 5 run as root and on too few cores, and keeps them on this machine.
const Words launcher_settings{"OMPI_ALLOW_RUN_AS_ROOT=1",
                              "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                              "OMPI_MCA_rmaps_base_oversubscribe=1",
                              "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
                              "OMPI_MCA_pml=ob1",
                              "OMPI_MCA_btl=self,vader",
                              "OMPI_MCA_oob_tcp_if_include=lo",
                              "OMPI_MCA_odls_base_sigkill_timeout=0",
                              "ASAN_OPTIONS=detect_leaks=0"};  // MPI libraries keep what they take.

// MPICH's launcher has a proxy between itself and the ranks.
std::vector<pid_t> leaves_below(pid_t id) {
  std::vector<pid_t> ids;
  std::error_code error;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", id), error);
       !error && task != fs::directory_iterator(); task.increment(error)) {
    std::ifstream children(task->path() / "children");
    for (pid_t child = 0; children >> child;) {
      const std::vector<pid_t> leaves = leaves_below(child);
      ids.insert(ids.end(), leaves.begin(), leaves.end());
    }
  }
  return ids.empty() ? std::vector{id} : ids;
}

}  // namespace

Process::Process(const Words& arguments, std::size_t ranks, const std::string& program) {
  static int started = 0;
  const fs::path stem =
      fs::temp_directory_path() / fmt::format("mlptrain-{}-{}", getpid(), ++started);
  out_ = stem.string() + ".out";
  err_ = stem.string() + ".err";

  Words words{"env"};
  words.insert(words.end(), launcher_settings.begin(), launcher_settings.end());
  if (ranks > 1) {
    words.insert(words.end(), {MPIEXEC, "-n", std::to_string(ranks)});
  }
  words.emplace_back(program.empty() ? PROGRAM : program);
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(),
                 [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, 1, out_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&files, 2, err_.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const int error = posix_spawnp(&id_, "env", &files, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw std::runtime_error("cannot start " + words.back());
  }
}

Process::~Process() {
  if (id_ != 0) {
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  fs::remove(out_);
  fs::remove(err_);
}

void Process::signal(int number) const {
  kill(id_, number);
}

std::vector<pid_t> Process::ranks() const {
  return leaves_below(id_);
}

Exit Process::wait() {
  int status = 0;
  rusage usage{};
  wait4(std::exchange(id_, 0), &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(out_),
          read_file(err_), static_cast<double>(usage.ru_maxrss) * 1024};
}

fs::path launcher_path() {
  return MPIEXEC;
}

fs::path program_path() {
  return PROGRAM;
}

Exit mlptrain(const Words& arguments, std::size_t ranks) {
  return Process(arguments, ranks).wait();
}

Exit succeed(const Words& arguments, std::size_t ranks) {
  Exit exit = mlptrain(arguments, ranks);
  if (exit.code != 0) {
    throw std::runtime_error(fmt::format("mlptrain exited with {}:\n{}", exit.code, exit.err));
  }
  return exit;
}

std::string without_host_warnings(const std::string& err) {
  const Words of_host{"this is a debug build",
                      "the reference BLAS is loaded",
                      "OpenBLAS runs its",
                      "OpenBLAS was built without threads",
                      "oneDNN's instruction set is capped",
                      "oneDNN has no optimised kernel",
                      "the working folder",
                      "the launcher has bound",
                      "there are more threads than cores",
                      "/dev/shm is too small"};
  std::string rest;
  for (const std::string& line : lines_of(err)) {
    const auto starts = [&](const std::string& text) {
      return line.starts_with("warning: " + text);
    };
    rest += std::ranges::any_of(of_host, starts) ? "" : line + '\n';
  }
  return rest;
}

Words training(const std::string& config, const std::string& folder, const Words& settings) {
  Words words{config, "--output", folder};
  for (const std::string& setting : settings) {
    words.insert(words.end(), {"--set", setting});
  }
  return words;
}

void wait_until(const std::function<bool()>& condition) {
  const Stopwatch watch;
  while (!condition()) {
    if (watch.seconds() > 300) {
      throw std::runtime_error("what the test waited for never happened");
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

nlohmann::json summary_of(const fs::path& folder) {
  return nlohmann::json::parse(read_file(folder / "summary.json"));
}

std::vector<float> weights_of(const fs::path& folder) {
  return read_model_file(folder / "model.h5").blend.first().network.parameters;
}

std::vector<std::string> curves_of(const fs::path& folder) {
  std::vector<std::string> rows = lines_of(read_file(folder / "metrics.csv"));
  for (std::string& row : rows) {
    const size_t seconds = std::min(row.size(), row.find(',', row.find(',') + 1));
    row.erase(seconds, row.find(',', seconds + 1) - seconds);
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

void expect_same_run(const fs::path& a, const fs::path& b) {
  EXPECT_TRUE(read_file(a / "model.h5") == read_file(b / "model.h5")) << "the models differ";
  EXPECT_EQ(curves_of(a), curves_of(b));
}

}  // namespace mlptrain::test
