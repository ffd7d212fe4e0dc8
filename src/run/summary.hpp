#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "config/members.hpp"
#include "train/loop.hpp"

namespace mlptrain {

enum class Status { finished, stopped, failed };

/// How a run's last start ended. It is kept as `summary.json`.
struct Summary {
  Status status = Status::finished;
  std::string reason;  ///< Why it stopped, failed or finished early.
  size_t steps = 0;
  double epochs = 0;
  size_t batch_size = 0;
  size_t ranks = 0;
  size_t threads = 0;
  std::string backend;
  std::string kernels;
  double seconds = 0;  ///< Spent on steps, over all starts.
  double train_loss = 0;
  double waiting = 0;  ///< As in a `Progress`.
  std::optional<Score> validation;
  size_t best_step = 0;  ///< With early stopping, the step whose weights the model has.
  TimeSpent time;

  std::vector<Summary> members;  ///< A job's, in their order.
  Choices choices;               ///< What sets a member apart.
  std::vector<size_t> ranking;   ///< A sweep's members, best first.
};

const char* status_name(Status status);
Status status_of(Ending ending);
/// Empty for a run that took all its steps.
std::string reason_for(Ending ending);

std::string encode_summary(const Summary& summary, const std::vector<std::string>& warnings = {});
/// Nothing if the file is missing or unreadable: the checkpoints decide then.
std::optional<Summary> read_summary(const std::filesystem::path& path);

/// A JSON object of `rows` and each metric.
std::string encode_score(const Score& score);

}  // namespace mlptrain
