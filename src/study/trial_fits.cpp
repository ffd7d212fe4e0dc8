#include "study/trial_fits.hpp"

#include <fmt/format.h>

#include <set>

#include "formats/memory_arrays.hpp"
#include "study/run.hpp"

namespace mlptrain {

TrialFits::TrialFits(Config config, size_t rows, size_t inputs, size_t outputs,
                     std::function<bool()> should_stop)
    : should_stop_(std::move(should_stop)),
      loss_(config.train.loss == Loss::huber ? Loss::mse : config.train.loss),
      outputs_(outputs) {
  const size_t affordable = 2'000'000 / (inputs + outputs);
  const size_t most_rows =
      std::clamp<size_t>(affordable, std::clamp<size_t>(2 * affordable, 20, 200), 8000);
  config.validation = {};
  config.model.init_from.clear();
  config.data.bins = config.data.pca = 0;
  config.data.sampled_share =
      std::min(1.0, static_cast<double>(most_rows) / static_cast<double>(rows));
  const Dataset dataset = load_dataset(config);
  const TableView table = dataset.table.view();
  inputs = encoded_width(dataset.schema.inputs);
  const size_t end = inputs + total_width(dataset.schema.targets);  // Weights may follow.
  rows_ = table.rows;
  partials_ = dataset.schema.encoded_partials();
  apply_scaling(fit_scaling(loss_ == Loss::cross_entropy ? Scale::none : Scale::standard,
                            dataset.table, rows_, {inputs, end}),
                dataset.table, inputs);
  const Permutation order(rows_,
                          Random(0, Stream::search));  // So that any first rows are a sample.
  for (size_t i = 0; i < rows_; ++i) {
    const float* row = table.row(order(i));
    inputs_.insert(inputs_.end(), row, row + inputs);
    targets_.insert(targets_.end(), row + inputs, row + end);
  }
  for (size_t column = 0; column < inputs; ++column) {
    constexpr size_t most_counted = 100;
    std::set<float> values;
    for (size_t row = 0; row < rows_ && values.size() < most_counted; ++row) {
      values.insert(table.row(row)[column]);
    }
    distinct_values_.push_back(values.size());
  }
}

size_t TrialFits::ramps(size_t bins) const {
  size_t count = 0;
  for (const size_t values : distinct_values_) {
    count += values > 2 ? std::min(bins, values - 1) : 0;
  }
  return count;
}

double TrialFits::run(const Proposal& proposal, size_t splits, size_t most_rows) const {
  const size_t rows = std::min(rows_, most_rows);
  std::vector<std::string> settings;
  for (const Setting& setting : proposal) {
    settings.push_back(setting.key + '=' + setting.value);
  }
  settings.insert(settings.end(), {fmt::format("train.loss={}", loss_name(loss_)),
                                   "validation.fraction=0.2", "engine.threads=1"});
  Request request{.keeps_files = false, .reviews = false};
  Config& config = request.config = default_config(settings);
  config.data.builtin = Builtin::none;
  config.data.in_memory = {array_opener("x", inputs_.data(), rows, inputs()),
                           array_opener("y", targets_.data(), rows, targets_.size() / rows_)};
  double squares = 0;
  for (size_t split = 0; split < splits; ++split) {
    config.seed = config.validation.seed = split + 1;
    SilentObserver observer(should_stop_);
    try {
      const Summary summary = run_study({}, request, observer).summary;
      const Score score =
          summary.status == Status::finished ? summary.validation.value_or(Score{}) : Score{};
      squares += std::pow(score.find("rmse").value_or(score.find("loss").value_or(HUGE_VAL)), 2);
    } catch (const Error&) {  // It diverged, or these rows have only one class.
      return HUGE_VAL;
    }
  }
  return std::isnan(squares) ? HUGE_VAL : std::sqrt(squares / static_cast<double>(splits));
}

}  // namespace mlptrain
