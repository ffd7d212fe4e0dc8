#pragma once

#include "support/tables.hpp"

namespace mlptrain::test {

/// A kind of run that the campaigns of kills, power cuts and flipped bits go through.
struct RunKind {
  std::string name;
  Words settings;

  /// The arguments that run "c.toml" in a folder.
  [[nodiscard]] Words command(const std::string& folder, const Words& more = {}) const {
    return (name == "tune" ? Words{"tune"} : Words{}) + training("c.toml", folder, settings + more);
  }
};

/// Those beside plain Adam, with this many steps on batches or on all rows.
inline std::vector<RunKind> other_run_kinds(size_t batch_steps, size_t full_steps) {
  const std::string length = "train.steps=" + std::to_string(batch_steps);
  return {{"lm",
           {"optimizer.name=lm", "optimizer.learning_rate=", "model.activation=tanh",
            "train.steps=" + std::to_string(full_steps)}},
          {"soap", {"optimizer.name=soap", "optimizer.ema_decay=0.9", length}},
          {"tune", {"tune.trials=3", "optimizer.name=adam", "validation.folds=2", length}}};
}

}  // namespace mlptrain::test
