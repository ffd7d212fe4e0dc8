#pragma once

#include <optional>

#include "config/config.hpp"
#include "data/groups.hpp"
#include "data/row_files.hpp"
#include "data/row_sample.hpp"
#include "data/table.hpp"

namespace mlptrain {

/// Tells whether a run's data has changed. That of built-in rows is all zeros.
struct Fingerprint {
  size_t rows = 0;
  size_t columns = 0;          ///< 0 for catalogued data,
  size_t validation_rows = 0;  ///< which has these two instead.
  size_t window = 0;
  std::uint32_t checksum = 0;         ///< Of all values, or of each catalogued file's start.
  std::uint32_t parent_checksum = 0;  ///< Of the scaling that `model.init_from` brings.

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the implied `< 0` for a null pointer.
  auto operator<=>(const Fingerprint&) const = default;
};

/// What every rank knows of a dataset.
struct DatasetSizes {
  size_t training_rows = 0;
  size_t validation_rows = 0;
  size_t inputs = 0;  ///< Of the network.
  size_t outputs = 0;
  size_t width = 0;   ///< Of a row that is ready to train on.
  size_t window = 0;  ///< As in an `Order`.
  bool is_catalogued = false;
  std::vector<size_t> class_counts;
  std::vector<Partial> partials;
  Transforms target_transforms;

  [[nodiscard]] size_t floats() const { return (training_rows + validation_rows) * width; }
  void serialize(auto& archive) {
    archive(training_rows, validation_rows, inputs, outputs, width, window, is_catalogued,
            class_counts, partials, target_transforms);
  }
};

/// A run's data as the root has it: the rows themselves, or a catalog for the nodes to read by.
struct Dataset {
  std::string name;
  Schema schema;
  Table table;  ///< Not yet scaled: the training rows, and then the validation rows.
  size_t training_rows = 0;
  size_t validation_rows = 0;
  size_t window = 0;
  bool has_gaps = false;  ///< In the table as it was read.
  Fingerprint fingerprint;
  /// With it, the table is empty. A classifier's labels are still to be found.
  std::optional<Catalog> catalog;

  std::vector<size_t> dropped_rows;        ///< Of the training files, as a `RowReader` counts them.
  std::vector<size_t> validation_numbers;  ///< Those rows' places in their files, until the split.
  Groups groups;                           ///< Of the training files' rows, in their first order.

  /// Some of the table's validation rows, or else of its training rows, to judge a model by.
  RowSample sample;
  /// Where those are too few to show how the model moves with its inputs: some rows of all.
  RowSample wider_sample;
  InputStatistics input_statistics;
  std::vector<Ramp> ramps;
  std::vector<size_t> class_counts;  ///< Of the training rows, unless they are catalogued.
  /// The model of `model.init_from`, if it has these columns and so decides their treatment.
  std::optional<Model> parent;
  std::optional<Network> first_weights;      ///< Those of that model, whatever its columns.
  std::vector<std::string> warnings;         ///< Of what was done to the data.
  std::vector<std::string> notes;            ///< Which lines of the files were passed over.
  std::map<std::string, std::string> units;  ///< Of the columns whose file gives one.

  [[nodiscard]] DatasetSizes sizes(const Config& config) const;
};

/// Replaces each pattern by the files that it matches. Throws if one is missing.
void expand_files(Config& config);

std::vector<Part> training_parts(const Config::DataSection& data);
/// The training files, and then those for validation.
std::vector<Part> all_parts(const Config& config);

/// Reads the rows, or catalogues them. `without_rows` asks for a catalog wherever the files allow
/// one.
Dataset read_dataset(const Config& config, bool without_rows = false);
/// Splits what was read, and fits to its training rows all but the scaling.
Dataset split_dataset(Dataset dataset, const Config& config, size_t fold = 0);
/// Both of these, for the first fold.
inline Dataset load_dataset(const Config& config, bool without_rows = false) {
  return split_dataset(read_dataset(config, without_rows), config);
}

/// Reads all rows into the dataset's table, and finds the words of the text columns. `first` is the
/// first part, opened.
void read_rows(Dataset& dataset, const Config& config, const TextInputs& text_inputs,
               Sources first);
/// Splits off the validation rows, encodes the categories and fills the gaps.
void split_rows(Dataset& dataset, const Config& config, size_t fold);

/// Marks the groups whose rows the config holds out of this many, where `most` may be.
std::vector<bool> held_groups(const Groups& groups, const Config& config, size_t rows, size_t fold,
                              size_t most);

/// How many rows of this width a fold's `sample` has at most.
size_t sample_capacity(const Config& config, size_t width, bool is_validation);
/// Adds a row as its storage keeps it, before it is encoded or scaled.
void add_to_sample(RowSample& sample, const Schema& schema, const Storage& storage,
                   const float* row, size_t number);

/// Throws unless there are two or more. They are sorted.
void require_classes(const Schema& schema);
/// How many of the rows `validation.fraction` holds out, if `most` may be.
size_t rows_to_hold_out(const Config::ValidationSection& validation, size_t rows, size_t most);

/// If `model.init_from` is an intact model, keeps its weights. If it has the dataset's columns, it
/// also becomes the `parent`, and gives the schema its categories and classes.
void adopt_parent(Dataset& dataset, const Config& config);

/// Gives the schema its transforms, unless it has a parent's, and its derivatives. Throws if the
/// rest of the config cannot go with them.
void choose_treatment(Dataset& dataset, const Config& config, const TextInputs& text_inputs);

/// The parameters that `model.init_from` gives this member of an ensemble. Throws unless they suit
/// the network. It is asked only before a trial's first step, so a resume does not need the file.
const std::vector<float>& inherited_parameters(Dataset& dataset, const Config& config,
                                               const NetworkSpec& spec, size_t member);

/// A model without a network: the names, the scaling, and any ramps or projection. The scaling of
/// catalogued data may be left empty, for the nodes to fit as they read.
Model fit_preprocessing(const Config& config, const Dataset& dataset);

/// The table's values, as the model's network sees them.
Buffer scaled_rows(const Model& model, Table table);

}  // namespace mlptrain
