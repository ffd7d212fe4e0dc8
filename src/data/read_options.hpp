#pragma once

#include <optional>
#include <string>
#include <vector>

namespace mlptrain {

enum class Samples { automatic, rows, columns };

/// What settles a file that could be read in two ways. By default, the file itself does.
struct ReadOptions {
  char delimiter = 0;
  char decimal = 0;
  std::optional<bool> header;
  Samples samples = Samples::automatic;
  std::vector<std::string> sample_dims;
};

}  // namespace mlptrain
