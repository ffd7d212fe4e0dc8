#pragma once

#include <map>
#include <optional>

#include "data/row_ranges.hpp"
#include "data/row_reader.hpp"

namespace mlptrain {

/// An index of a data set's files, for random access to its rows.
struct Catalog {
  Schema schema;
  Storage storage;
  RowRanges files;     ///< One run for each, in the file's own row numbers.
  RowRanges training;  ///< This and `validation` index the concatenation of `files`.
  RowRanges validation;
  std::string weights;
  /// Each file's size and time when this process first read it. They are not sent to other ranks,
  /// whose nodes may have copies of their own.
  mutable std::map<std::filesystem::path, std::pair<uintmax_t, std::filesystem::file_time_type>>
      stamps;

  /// Throws if one of the part's files has changed since the first call for it.
  void require_unchanged(const Part& part) const;
  void serialize(auto& archive) { archive(schema, storage, files, training, validation, weights); }
};

/// Reads catalogued rows, with one file open at a time.
class RowFiles {
 public:
  /// The catalog must outlive this object.
  RowFiles(std::vector<Part> parts, const Catalog& catalog);

  /// Writes these of the selection's rows, as its storage keeps them.
  void read(const RowRanges& selection, Range rows, float* out);

 private:
  RowReader& open(size_t part, Range rows);

  std::vector<Part> parts_;
  const Catalog& catalog_;
  Vocabulary vocabulary_;
  size_t open_part_ = SIZE_MAX;
  std::optional<RowReader> reader_;
  std::vector<float> room_;
};

}  // namespace mlptrain
