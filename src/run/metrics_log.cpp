#include "run/metrics_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <charconv>
#include <fstream>

namespace mlptrain {
namespace {

const std::filesystem::path& rewind(const std::filesystem::path& path,
                                    const std::vector<std::string>& metrics, size_t step) {
  std::string text = "step,epoch,seconds,learning_rate,train_loss";
  for (const std::string& metric : metrics) {
    text += ",validation_" + metric;
  }
  text += '\n';

  // A last line that has no end was cut off by a crash.
  std::ifstream old(path);
  for (std::string line; std::getline(old, line) && !old.eof();) {
    size_t line_step = 0;
    std::from_chars(line.data(), line.data() + line.size(), line_step);
    if (line_step > 0 && line_step <= step) {
      text += line + '\n';
    }
  }
  write_atomically(path, text);
  return path;
}

}  // namespace

MetricsLog::MetricsLog(const std::filesystem::path& path, Loss loss, size_t step)
    : metrics_(metric_names(loss)), file_(rewind(path, metrics_, step), O_WRONLY | O_APPEND) {}

void MetricsLog::append(const Progress& progress, const std::optional<Score>& validation) const {
  std::string row = fmt::format("{},{:.7g},{:.6f},{:.7g},{:.7g}", progress.step, progress.epoch,
                                progress.seconds, progress.learning_rate, progress.train_loss);
  for (size_t i = 0; i < metrics_.size(); ++i) {
    row += validation ? fmt::format(",{:.9g}", validation->metrics[i].value) : ",";
  }
  file_.write(row + '\n');
}

}  // namespace mlptrain
