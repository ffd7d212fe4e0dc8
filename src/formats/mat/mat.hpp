#pragma once

#include <filesystem>
#include "data/read_options.hpp"
#include "data/source.hpp"

namespace mlptrain {

/// MAT 4 to 7.3. The fields of a structure `s` are named like "s.x".
std::unique_ptr<Source> open_mat(const std::filesystem::path& path, const ReadOptions& options);

/// A MATLAB array. Its numbers or cells run down the columns.
struct MatlabValue {
  enum Kind {
    numbers,
    weights,  ///< Doubles too, but each has the value of a float, and so needs fewer digits.
    text,
    bytes,  ///< A column of them, kept in `utf8`.
    cell,
    structure  ///< One struct, whose `cells` have the `field_names`.
  };

  Kind kind = numbers;
  size_t rows = 0;
  size_t columns = 0;
  std::vector<double> values;
  std::string utf8;
  std::vector<MatlabValue> cells;
  std::vector<const char*> field_names;
};

using MatlabVariables = std::vector<std::pair<const char*, MatlabValue>>;

/// The bytes of a MAT 5 file. Errors speak of `path`.
std::string encode_mat(const MatlabVariables& variables, const std::filesystem::path& path);

}  // namespace mlptrain
