#pragma once

#include "config/config.hpp"

namespace mlptrain {

/// One line of a config.
struct Setting {
  std::string key;
  std::string value;  ///< As TOML.
  std::string comment;
};
using Proposal = std::vector<Setting>;

/// Short runs on a sample of a data set, in memory and on one thread.
class TrialFits {
 public:
  /// Reads the config's data once, and keeps up to about 8,000 of its `rows`, drawn at random.
  /// `inputs` and `outputs` count the network's. Once `should_stop` says so, every fit fails at
  /// once.
  TrialFits(Config config, size_t rows, size_t inputs, size_t outputs,
            std::function<bool()> should_stop);

  [[nodiscard]] bool classifies() const { return loss_ == Loss::cross_entropy; }
  [[nodiscard]] size_t outputs() const { return outputs_; }
  [[nodiscard]] size_t rows() const { return rows_; }
  /// With a column for each category.
  [[nodiscard]] size_t inputs() const { return inputs_.size() / rows_; }
  /// Those that the data has. The fits do not use them.
  [[nodiscard]] const std::vector<Partial>& partials() const { return partials_; }
  /// How many inputs `data.bins` would add.
  [[nodiscard]] size_t ramps(size_t bins) const;

  /// Trains on up to `most_rows` with a fifth held out, on this many splits. Returns the error on
  /// those rows: the RMSE in deviations of the targets, or the cross-entropy. It is infinite if a
  /// fit fails.
  [[nodiscard]] double run(const Proposal& proposal, size_t splits,
                           size_t most_rows = SIZE_MAX) const;

 private:
  std::function<bool()> should_stop_;
  Loss loss_;
  size_t outputs_;
  size_t rows_ = 0;
  std::vector<Partial> partials_;
  std::vector<double> inputs_;
  std::vector<double> targets_;
  std::vector<size_t> distinct_values_;  // of each input
};

}  // namespace mlptrain
