#include "formats/parquet/helper.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/machine.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain::parquet_helper {

std::filesystem::path find_program() {
  namespace fs = std::filesystem;
  std::error_code error;
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&find_program), &own);
  const fs::path library = fs::absolute(own.dli_fname, error).parent_path();
  std::vector folders{fs::read_symlink("/proc/self/exe", error).parent_path()};
  if (fs::path(own.dli_fname).filename().string().starts_with("libmlptrain")) {
    folders = {library, library / MLPTRAIN_LIB_TO_BIN};
  }
  std::istringstream search(environment("PATH"));
  for (std::string folder; std::getline(search, folder, ':');) {
    folders.emplace_back(folder);
  }
  for (const fs::path& folder : folders) {
    if (fs::path program = folder / "mlptrain-parquet";
        folder.is_absolute() && fs::exists(program, error)) {
      return program;
    }
  }
  return {};
}

Helper::Helper(const char* task, const std::string& name) {
  std::array<std::string, 2> words{find_program(), task};
  if (words[0].empty()) {
    throw InputError(name, "Parquet takes the program mlptrain-parquet, which this mlptrain lacks",
                     "Install libparquet and build again, or convert it as with "
                     "pandas.read_parquet(file).to_csv('data.csv').");
  }
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // It ends with this object or its socket, and not at a signal that only asks the run to save.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  std::array<char*, 3> arguments{words[0].data(), words[1].data()};
  const int error =
      posix_spawn(&process_, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  channel_ = {ends[0]};
  if (char greeting = 0; error != 0 || recv(ends[0], &greeting, 1, MSG_WAITALL) != 1) {
    close(ends[0]);
    waitpid(error == 0 ? process_ : getpid(), nullptr, 0);
    throw RunError(name, fmt::format("{} does not start", words[0]),
                   "Run it by itself to see which library it lacks.");
  }
}

Helper::~Helper() {
  kill(process_, SIGKILL);  // It has nothing left to do, or is stuck on what nobody wants any more.
  close(channel_.socket);
  waitpid(process_, nullptr, 0);
}

}  // namespace mlptrain::parquet_helper
