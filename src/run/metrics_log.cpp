#include "run/metrics_log.hpp"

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

MetricsLog::MetricsLog(const std::filesystem::path& path, Loss loss, std::span<const size_t> steps,
                       bool for_job)
    : metrics_(metric_names(loss)),
      for_job_(for_job),
      file_(rewind(path, steps), O_WRONLY | O_APPEND) {}

const std::filesystem::path& MetricsLog::rewind(const std::filesystem::path& path,
                                                std::span<const size_t> steps) const {
  std::string text = "step,epoch,seconds,learning_rate,train_loss";
  for (const std::string& metric : metrics_) {
    text += ",validation_" + metric;
  }
  text += for_job_ ? ",member\n" : "\n";

  // A last line that has no end was cut off by a crash.
  std::ifstream old(path);
  for (std::string line; std::getline(old, line) && !old.eof();) {
    const size_t step = leading_number(line);
    const size_t member = for_job_ ? leading_number(line.substr(line.rfind(',') + 1)) : 0;
    if (step > 0 && member < steps.size() && step <= steps[member]) {
      text += line + '\n';
    }
  }
  write_atomically(path, text);
  return path;
}

void MetricsLog::append(const Progress& progress, const std::optional<Score>& validation,
                        size_t member) const {
  std::string row = fmt::format("{},{:.7g},{:.6f},{:.7g},{:.7g}", progress.step, progress.epoch,
                                progress.seconds, progress.learning_rate, progress.train_loss);
  for (const std::string& metric : metrics_) {
    const std::optional<double> value = validation ? validation->find(metric) : std::nullopt;
    row += value ? fmt::format(",{:.9g}", *value) : ",";
  }
  file_.write(for_job_ ? fmt::format("{},{}\n", row, member) : row + '\n');
}

}  // namespace mlptrain
