#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "data/source.hpp"
#include "data/transform.hpp"
#include "nn/objective.hpp"

namespace mlptrain {

/// A column, one element of an array such as `x[3]`, or a whole array.
struct Variable {
  std::string name;
  size_t width = 1;
  /// A text column's words, sorted. The network sees one column for each, with 1 in that of the
  /// row's word and 0 in the others. A word that is not among them gives only zeros.
  std::vector<std::string> categories;
  Transforms transforms;

  /// The columns that the network sees of it.
  [[nodiscard]] size_t encoded_width() const { return std::max(width, categories.size()); }

  bool operator==(const Variable&) const = default;
  void serialize(auto& archive) { archive(name, width, categories, transforms); }
};

using Variables = std::vector<Variable>;

/// A column that holds the derivative of one target column by one input column.
struct Derivative {
  Partial partial;  ///< A text input counts as one column here.
  std::string column;

  bool operator==(const Derivative&) const = default;
  void serialize(auto& archive) { archive(partial, column); }
};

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
  std::vector<Derivative> derivatives;
  std::vector<Dimensions> target_dims;  ///< Each target's `column_dims`. Empty if none has any.

  [[nodiscard]] bool has_text() const;
  [[nodiscard]] bool has_transforms() const;
  /// Those of the derivatives, by the columns that the network sees.
  [[nodiscard]] std::vector<Partial> encoded_partials() const;
  std::vector<std::string> missing_values;  ///< The training files' codes, for later files too.

  bool operator==(const Schema&) const = default;
  void serialize(auto& archive) {
    archive(inputs, targets, has_header, classes, by_column, sample_dims, is_in_order, first_index,
            derivatives, target_dims, missing_values);
  }
};

/// The columns in a file, where a text column is one.
size_t total_width(const Variables& variables);
/// The columns once each text column has become one for each of its categories.
size_t encoded_width(const Variables& variables);
std::vector<std::string> names_of(const Variables& variables);
/// One name for each column: an array `x` gives `x[0]`, `x[1]` and so on.
std::vector<std::string> column_names(const Variables& variables);

/// One for each column in a file.
Transforms transforms_of(const Variables& variables);
/// The same, with one for each category of a text column.
Transforms encoded_transforms(const Variables& variables);
/// "d(thrust)/d(mach)".
std::string derivative_name(const std::string& target, const std::string& input);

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
  std::string groups;
  std::vector<std::string> log;
  std::map<std::string, double> signed_log;  ///< Each column's width.
  /// `[target][input]`
  std::map<std::string, std::map<std::string, std::string>> derivatives;

  /// The columns that are neither inputs nor targets, unless they are named as such.
  [[nodiscard]] std::vector<std::string> others() const;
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

/// Decides the sample axes as that would for all of a file's arrays. Throws if it cannot tell.
void orient_all(Source& source);

/// Gives the schema's variables the transforms that the choice names.
void choose_transforms(Schema& schema, const ColumnChoice& choice, const TextInputs& text_inputs);
/// Those that the choice names. For arrays, a column holds each target's by all inputs in turn.
std::vector<Derivative> choose_derivatives(const Schema& schema, const ColumnChoice& choice,
                                           const TextInputs& text_inputs = {});
/// Throws if an array of derivatives in this file has another shape than that.
void check_derivative_shapes(const Schema& schema, const ColumnChoice& choice,
                             const Source& source);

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

/// After `locate`: a single column that goes with those picks, from the data or else the targets
/// file.
std::optional<std::pair<Source*, ColumnSlice>> locate_beside(const Picks& picks,
                                                             const Sources& sources,
                                                             const std::string& name);

}  // namespace mlptrain
