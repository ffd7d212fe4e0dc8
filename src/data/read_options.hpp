#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mlptrain {

enum class Samples { automatic, rows, columns };

/// Overrides for an ambiguous file. By default each is inferred from the content.
struct ReadOptions {
  char delimiter = 0;
  char decimal = 0;
  std::optional<bool> header;
  Samples samples = Samples::automatic;
  std::vector<std::string> sample_dims;
  /// A row of nothing but separators, with others below it, is then a row of missing values. That
  /// matters where rows must line up with those of another file.
  bool keeps_blank_rows = false;
};

}  // namespace mlptrain
