#pragma once

#include <unordered_map>
#include "data/classes.hpp"
#include "data/read_options.hpp"
#include "data/row_keys.hpp"
#include "data/schema.hpp"
#include "data/storage.hpp"

namespace mlptrain {

/// The known categories of each categorical column, by its position in the row.
using Vocabulary = std::map<size_t, Classes>;

/// Categories and classes that the schema lists are fixed. The other `text_inputs`, and the target
/// if the network `classifies`, learn theirs while the rows are read.
Vocabulary vocabulary_of(const Schema& schema, const TextInputs& text_inputs = {},
                         bool classifies = false);

/// Which columns follow the inputs in each row, and how missing values are handled.
struct RowOptions {
  bool with_targets = true;
  /// With `drop` or `mean`, an unusable row is skipped, unless it is read without targets.
  Missing missing = Missing::error;
  std::string weights;  ///< If it is not empty, this column follows the targets.
  /// Otherwise a file may lack the weights, which are then 1, and the derivatives, which are NaN.
  bool trains = true;
  /// Values are then only checked against the schema's transforms.
  bool keeps_user_units = false;
};

/// Counts of the missing values and unknown categories that a reader has met.
struct ReadIssues {
  std::vector<size_t> dropped_rows;  ///< Counted from 0, through all files.
  size_t rows_with_gaps = 0;         ///< Those that were kept, with NaN among their inputs.
  size_t unseen_words = 0;
  std::string first_unseen;           ///< As "'word' in 'column'".
  std::vector<std::string> warnings;  ///< Those of the files that have been read to their end.
  std::vector<std::string> notes;
};

/// The place among all rows, from 1, of the row that is kept at this index.
size_t row_number(size_t kept, std::span<const size_t> dropped_rows);

/// Appends one warning for each count that is not zero.
void append_warnings(const ReadIssues& issues, const std::string& file, Missing missing,
                     std::vector<std::string>& warnings);

/// Reads a schema's columns from one file after another, and checks every value. A word arrives as
/// its index in the vocabulary, and an input's word that is not there as -1. With the targets, a
/// row ends with the schema's derivatives.
class RowReader {
 public:
  /// `first` is `parts[0]`, opened. The vocabulary must outlive the reader, which may add to it.
  RowReader(std::vector<Part> parts, Sources first, Schema schema, RowOptions reading = {},
            Vocabulary* vocabulary = nullptr);

  [[nodiscard]] size_t width() const { return width_; }
  /// The rows of the file being read, if it says so up front.
  [[nodiscard]] std::optional<size_t> announced_rows() const;
  [[nodiscard]] const std::string& file() const { return sources_.data->name(); }
  [[nodiscard]] bool matched_by_position() const { return picks_.by_position; }
  /// Those that the rows of the file being read run over, if they have names.
  [[nodiscard]] const Dimensions& row_dims() const {
    return sources_.data->fields()[picks_.inputs.front().field].row_dims;
  }
  [[nodiscard]] const ReadIssues& issues() const { return issues_; }

  /// The next rows, valid until the next call. None at the end.
  Block next(size_t most_rows = SIZE_MAX);

  /// Whether the file being read allows `read_stored`.
  [[nodiscard]] bool can_seek() const {
    return sources_.data->can_seek() && sources_.of_targets().can_seek();
  }
  /// Random access to the current file. `room` is scratch memory, which the caller reuses across
  /// files.
  void read_stored(Range rows, const Storage& storage, float* out, std::vector<float>& room);

 private:
  /// A column of words in the file being read.
  struct WordColumn {
    size_t slot;
    size_t field;
    Classes* known;
    std::unordered_map<double, double> index_of_cell;
    bool is_rounded = false;
  };

  void begin_part();
  void end_part();
  void pick_extras();
  void require_same_length(size_t rows, size_t target_rows) const;
  size_t read_part(Block block);
  bool read_centred_directly(Range rows, std::span<const double> origins, float* out,
                             std::vector<float>& room);
  Block make_block(size_t rows);
  size_t keep_good_rows(Block block);
  void transform_row(double* values, size_t row);
  bool accepts_row(const double* values, size_t row);
  [[noreturn]] void refuse(size_t row, size_t slot, double value) const;
  double index_word(WordColumn& column, size_t row, double cell);
  [[nodiscard]] const Source& source_of(size_t slot) const;
  [[nodiscard]] std::string name_of(size_t slot) const;

  std::vector<Part> parts_;
  size_t part_ = 0;
  size_t rows_of_part_ = 0;
  Sources sources_;
  Schema schema_;
  RowOptions reading_;
  Vocabulary* vocabulary_;
  size_t inputs_;
  size_t weight_slot_;  // where the targets end
  size_t derivatives_slot_;
  size_t width_;
  Transforms transforms_;  // of the inputs, and then the targets
  size_t rows_read_ = 0;
  Picks picks_;
  std::vector<ColumnSlice> data_picks_;
  std::vector<const Source*> extra_sources_;  // for each slot after the targets, or null
  std::vector<bool> has_slopes_;              // for each derivative, in this file so far
  std::vector<WordColumn> word_columns_;
  KeyCheck keys_;
  ReadIssues issues_;
  std::vector<double> values_;
};

}  // namespace mlptrain
