#pragma once

#include <filesystem>

#include "model/model.hpp"
#include "model/score.hpp"

/// A model applied to a data file. The file is streamed, so it may be of any length.
namespace mlptrain {

struct Applied {
  size_t rows = 0;
  bool matched_by_position = false;  ///< The file or the model has no column names.
  Score score;                       ///< Only from `evaluate`.
};

/// `targets_file` may be empty.
Applied evaluate(const Model& model, const std::filesystem::path& file,
                 const std::filesystem::path& targets_file);

/// Writes one row for each of the file's. A classifier gives its label, and on request then the
/// probability of each class. An ensemble gives its spread after its mean or label.
Applied predict(const Model& model, const std::filesystem::path& file,
                const std::filesystem::path& output, bool with_probabilities);

}  // namespace mlptrain
