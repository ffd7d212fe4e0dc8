#pragma once

#include <filesystem>

#include "data/read_options.hpp"
#include "dataset/prediction_table.hpp"
#include "model/score.hpp"

/// A model applied to a data file. The file is streamed, so it may be of any length.
namespace mlptrain {

struct Applied {
  size_t rows = 0;
  bool matched_by_position = false;  ///< The file or the model has no column names.
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
  Score score;                                  ///< Only from `evaluate`,
  std::vector<std::vector<double>> importance;  ///< as is this `[output][input]`, on request.
};

struct DataRequest {
  std::vector<std::filesystem::path> files;
  std::filesystem::path targets_file;  ///< It may be empty.
  ReadOptions options;
};

Applied evaluate(const Blend& blend, const DataRequest& data, bool with_importance = false);

/// Writes one row for each of the file's.
Applied predict(const Blend& blend, const DataRequest& data, const std::filesystem::path& output,
                const PredictionExtras& extras);

}  // namespace mlptrain
