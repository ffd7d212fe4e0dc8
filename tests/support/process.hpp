#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace mlptrain::test {

using Words = std::vector<std::string>;

struct Exit {
  int code;  ///< 128 and the signal's number, if one ended it.
  std::string out;
  std::string err;
  double peak_bytes;
};

/// A child process. It is killed if the test ends first.
class Process {
 public:
  /// With more than one rank it runs under the MPI launcher. An empty `program` is mlptrain.
  explicit Process(const Words& arguments, std::size_t ranks = 1, const std::string& program = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal(int number) const;
  /// The ids of a launcher's ranks, or of the process itself if it has no children.
  [[nodiscard]] std::vector<pid_t> ranks() const;
  Exit wait();

 private:
  pid_t id_ = 0;
  std::string out_;
  std::string err_;
};

fs::path program_path();
fs::path launcher_path();
Exit mlptrain(const Words& arguments, std::size_t ranks = 1);
/// Throws with the program's messages unless it exits with 0.
Exit succeed(const Words& arguments, std::size_t ranks = 1);

/// Standard error without the warnings that the host, and not the run's config or data, can
/// deserve.
std::string without_host_warnings(const std::string& err);

/// The arguments that train `config` in `folder`, with a `--set` for each of `settings`.
Words training(const std::string& config, const std::string& folder, const Words& settings = {});

void wait_until(const std::function<bool()>& condition);
nlohmann::json summary_of(const fs::path& folder);
std::vector<float> weights_of(const fs::path& folder);

/// The rows of `metrics.csv` without their seconds, sorted.
std::vector<std::string> curves_of(const fs::path& folder);
/// The same model, bit for bit, and the same curves.
void expect_same_run(const fs::path& a, const fs::path& b);

}  // namespace mlptrain::test
