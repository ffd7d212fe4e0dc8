#pragma once

#include <filesystem>

#include "data/read_options.hpp"
#include "model/blend.hpp"
#include "model/score.hpp"

/// A model applied to a data file. The file is streamed, so it may be of any length.
namespace mlptrain {

struct Applied {
  size_t rows = 0;
  bool matched_by_position = false;  ///< The file or the model has no column names.
  std::vector<std::string> warnings;
  Score score;  ///< Only from `evaluate`.
};

struct DataRequest {
  std::filesystem::path file;
  std::filesystem::path targets_file;  ///< It may be empty.
  ReadOptions options;
};

Applied evaluate(const Blend& blend, const DataRequest& data);

/// Writes one row for each of the file's. A classifier gives its label, and on request then the
/// probability of each class. An ensemble gives its spread after its mean or label.
Applied predict(const Blend& blend, const DataRequest& data, const std::filesystem::path& output,
                bool with_probabilities);

}  // namespace mlptrain
