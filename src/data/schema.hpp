#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "data/source.hpp"

namespace mlptrain {

/// A column, one element of an array such as `x[3]`, or a whole array.
struct Variable {
  std::string name;
  size_t width = 1;
  /// A text column's words, sorted. The network sees one column for each, with 1 in that of the
  /// row's word and 0 in the others. A word that is not among them gives only zeros.
  std::vector<std::string> categories;

  bool operator==(const Variable&) const = default;
  auto members() { return std::tie(name, width, categories); }
};

using Variables = std::vector<Variable>;

/// What a network's inputs and outputs stand for.
struct Schema {
  Variables inputs;
  Variables targets;
  bool has_header = false;
  std::vector<std::string> classes;  ///< A classifier's labels, one for each output.

  bool operator==(const Schema&) const = default;
  auto members() { return std::tie(inputs, targets, has_header, classes); }
};

/// The columns in a file, where a text column is one.
size_t total_width(const Variables& variables);
/// The columns once each text column has become one for each of its categories.
size_t encoded_width(const Variables& variables);
std::vector<std::string> names_of(const Variables& variables);
/// One name for each column: an array `x` gives `x[0]`, `x[1]` and so on.
std::vector<std::string> column_names(const Variables& variables);

/// The files of one part, opened. `targets` may be null.
struct Sources {
  std::unique_ptr<Source> data;
  std::unique_ptr<Source> targets;

  explicit Sources(const Part& part);
  [[nodiscard]] Source& of_targets() const { return targets ? *targets : *data; }
};

/// Applies `data.inputs` and `data.targets`, either of which may be empty for its default.
Schema choose_schema(const Sources& sources, std::span<const std::string> inputs,
                     std::span<const std::string> targets);

}  // namespace mlptrain
