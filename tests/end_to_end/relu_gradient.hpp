#pragma once

#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {

/// Checks the gradient of net5 with ReLU, which one step of SGD reveals, against that of the
/// reference back end on one rank. Weights after many steps cannot be compared, because a ReLU
/// within rounding of zero sends correct runs apart.
class ReluGradient {
 public:
  explicit ReluGradient(Words settings) : settings_(std::move(settings)) {
    succeed(one_step("relu-initial", {"optimizer.learning_rate=1e-30"}));
    succeed(one_step("relu-reference", {"engine.backend=reference"}));
  }

  /// The arguments of a run for `check`.
  [[nodiscard]] Words one_step(const std::string& folder, const Words& overrides = {}) const {
    Words all{"model.activation=relu",      "data.rows=1003",     "train.steps=1",
              "train.min_rows_per_rank=0",  "optimizer.name=sgd", "optimizer.learning_rate=1",
              "optimizer.schedule=constant"};
    all.insert(all.end(), settings_.begin(), settings_.end());
    all.insert(all.end(), overrides.begin(), overrides.end());
    return training(source_path("configs/net5.toml"), folder, all);
  }

  void check(const std::string& folder) const {
    const std::vector<float> expected = gradient_of("relu-reference");
    EXPECT_GT(*std::ranges::max_element(expected), 0.01);
    EXPECT_LT(relative_error(gradient_of(folder), expected), 1e-5) << folder;
  }

 private:
  static std::vector<float> gradient_of(const std::string& folder) {
    std::vector<float> gradient = weights_of("relu-initial");
    std::ranges::transform(gradient, weights_of(folder), gradient.begin(), std::minus());
    return gradient;
  }

  Words settings_;
};

}  // namespace mlptrain::test
