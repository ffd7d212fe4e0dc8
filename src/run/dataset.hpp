#pragma once

#include <cstdint>

#include "config/config.hpp"
#include "data/table.hpp"

namespace mlptrain {

/// A run's data, not yet scaled: the training rows, and then the validation rows.
struct Dataset {
  std::string name;
  Schema schema;
  Table table;
  size_t training_rows = 0;
  /// Of the values, to tell whether a run's data has changed.
  std::string fingerprint;

  [[nodiscard]] size_t validation_rows() const { return table.view().rows - training_rows; }
  [[nodiscard]] Shape shape(const std::vector<size_t>& hidden) const;
};

/// Replaces each pattern by the files that it matches. Throws if one is missing.
void expand_files(Config& config);

Dataset load_dataset(const Config& config);

}  // namespace mlptrain
