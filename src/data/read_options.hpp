#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace mlptrain {

enum class Samples { automatic, rows, columns };
/// What several files add to each other.
enum class Combine { rows, columns };

/// Overrides for an ambiguous file. By default each is inferred from the content.
struct ReadOptions {
  char delimiter = 0;
  char decimal = 0;
  std::optional<bool> header;
  Samples samples = Samples::automatic;
  std::vector<std::string> sample_dims;
  Combine combine = Combine::rows;
  /// A row of nothing but separators, with others below it, is then a row of missing values. That
  /// matters where rows must line up with those of another file.
  bool keeps_blank_rows = false;
  std::string encoding = "auto";  ///< Or iconv's name for it.
  /// Lines of a text file, from 1. Each is 0 unless it is given.
  size_t header_line = 0;
  size_t first_line = 0;
  size_t last_line = 0;
  std::vector<std::string> missing_values;  ///< Numbers and words.
  std::string sheet;                        ///< Of a workbook.
};

/// What becomes of a row that lacks a value.
enum class Missing {
  error,
  drop,  ///< It is left out, or its prediction is NaN.
  mean,  ///< An input gets its mean over the training rows. A row that lacks a target is left out.
};

/// As configs and files spell them.
inline constexpr std::array missing_names{"error", "drop", "mean"};

}  // namespace mlptrain
