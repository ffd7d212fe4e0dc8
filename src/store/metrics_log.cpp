#include "store/metrics_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <charconv>
#include <fstream>

namespace mlptrain {
namespace {

size_t leading_number(std::string_view text) {
  size_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

MetricsLog::MetricsLog(const std::filesystem::path& path, const Config& config,
                       std::span<const TrialState> trials)
    : metrics_(metric_names(config.train.loss)),
      has_members_(config.has_members()),
      file_(rewind(path, trials), O_WRONLY | O_APPEND) {}

const std::filesystem::path& MetricsLog::rewind(const std::filesystem::path& path,
                                                std::span<const TrialState> trials) const {
  std::string text = "step,epoch,seconds,learning_rate,train_loss";
  for (const std::string& metric : metrics_) {
    text += ",validation_" + metric;
  }
  text += has_members_ ? ",member\n" : "\n";

  // A last line that has no end was cut off by a crash.
  std::ifstream old(path);
  for (std::string line; std::getline(old, line) && !old.eof();) {
    const size_t step = leading_number(line);
    const size_t member = has_members_ ? leading_number(line.substr(line.rfind(',') + 1)) : 0;
    if (step > 0 && member < trials.size() && step <= trials[member].training.counters.step) {
      text += line + '\n';
    }
  }
  write_atomically(path, text);
  return path;
}

void MetricsLog::append(const MetricsRow& row) const {
  const Progress& progress = row.progress;
  const std::string rate =
      std::isnan(progress.learning_rate) ? "" : fmt::format("{:.7g}", progress.learning_rate);
  std::string line = fmt::format("{},{:.7g},{:.6f},{},{:.7g}", progress.step, progress.epoch,
                                 progress.seconds, rate, progress.train_loss);
  for (const std::string& metric : metrics_) {
    const std::optional<double> value = row.validation.find(metric);
    line += value ? fmt::format(",{:.9g}", *value) : ",";
  }
  file_.write(has_members_ ? fmt::format("{},{}\n", line, row.trial) : line + '\n');
}

}  // namespace mlptrain
