#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "train/state.hpp"

/// The checkpoint of a sweep or ensemble: all its members in one file.
namespace mlptrain {

/// Where one member stands.
struct MemberState {
  enum Stage { unfinished, finished, failed };  // The values are part of the format.

  Stage stage = unfinished;
  std::string reason;  ///< Why it failed, or finished early.
  /// Arrays that are of no more use are empty, as are those of a member that has not started.
  TrainingState training;
  std::vector<double> metrics;  ///< Its latest on the validation rows, in the order of a `Score`.
  size_t ranks = 0;
  size_t threads = 0;
  std::string backend;

  void serialize(auto& archive) {
    archive(stage, reason, training, metrics, ranks, threads, backend);
  }
};

std::string encode_job(const std::vector<MemberState>& members);
/// Throws an `InputError` unless it has this many members, and every value is as it was written.
std::vector<MemberState> read_job_file(const std::filesystem::path& path, size_t members);

}  // namespace mlptrain
