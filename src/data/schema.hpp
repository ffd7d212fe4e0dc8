#pragma once

#include <algorithm>
#include <map>
#include <string>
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

  /// The columns that the network sees of it.
  [[nodiscard]] size_t encoded_width() const { return std::max(width, categories.size()); }

  bool operator==(const Variable&) const = default;
  void serialize(auto& archive) { archive(name, width, categories); }
};

using Variables = std::vector<Variable>;

/// What a network's inputs and outputs stand for.
struct Schema {
  Variables inputs;
  Variables targets;
  bool has_header = false;
  std::vector<std::string> classes;  ///< A classifier's labels, one for each output.
  bool by_column = false;            ///< The training arrays had their samples along the last axis.
  std::vector<std::string> sample_dims;
  /// In the training file, the inputs came in order and then the targets. Only then can a file
  /// without names that has both be read by position.
  bool is_in_order = true;
  int first_index = -1;  ///< That of the training files' first column, if they were LIBSVM.

  [[nodiscard]] bool has_text() const;

  bool operator==(const Schema&) const = default;
  void serialize(auto& archive) {
    archive(inputs, targets, has_header, classes, by_column, sample_dims, is_in_order, first_index);
  }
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

/// The keys that say what a file's columns are for. Each may be empty, for its default.
struct ColumnChoice {
  std::vector<std::string> inputs;
  std::vector<std::string> targets;
  std::string weights;
  std::vector<std::string> categorical;
};

/// The inputs that hold words, by name, each with the most categories that it may have.
using TextInputs = std::map<std::string, size_t>;

/// The columns' roles, before any row is read: the schema has no categories or classes yet.
struct ColumnRoles {
  Schema schema;
  TextInputs text_inputs;
  std::vector<std::string> identifiers;  ///< Left out: nearly every row differs.
};

/// Assigns inputs and targets, and decides each array's sample axis.
ColumnRoles choose_columns(const Sources& sources, const ColumnChoice& choice);

/// Whether the first target is text, in the files that its schema was chosen from.
bool has_word_labels(const Schema& schema, const Sources& sources);

/// The same as `column_names`, with `name=category` for each category of a text column.
std::vector<std::string> encoded_names(const Variables& variables);

struct Picks {
  std::vector<ColumnSlice> inputs;
  std::vector<ColumnSlice> targets;
  bool by_position = false;
};

/// Finds a schema's variables by name or, if the schema or the file has no header, by shape.
/// It transposes arrays whose samples lie along the last axis.
Picks locate(const Schema& schema, const Sources& sources, bool with_targets);

}  // namespace mlptrain
