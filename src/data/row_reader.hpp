#pragma once

#include <unordered_map>

#include "data/classes.hpp"
#include "data/locate.hpp"

namespace mlptrain {

/// Reads a schema's columns from one file after another, and checks every value.
class RowReader {
 public:
  /// `first` is `parts[0]`, opened. With `classes`, the target is a label and arrives as its index.
  RowReader(std::vector<Part> parts, Sources first, Schema schema, bool with_targets,
            Classes* classes);

  /// Inputs, then targets.
  [[nodiscard]] size_t width() const { return width_; }
  /// The rows of the file being read, if it says so up front.
  [[nodiscard]] std::optional<size_t> announced_rows() const;
  [[nodiscard]] const std::string& file() const { return sources_.data->name(); }
  [[nodiscard]] bool matched_by_position() const { return picks_.by_position; }

  /// The next rows, valid until the next call. None at the end.
  Block next(size_t most_rows = SIZE_MAX);

  /// Whether the file being read allows `read_centred`.
  [[nodiscard]] bool can_seek() const {
    return sources_.data->can_seek() && sources_.of_targets().can_seek();
  }
  /// Any of that file's rows, each value less its column's origin.
  /// `room` is scratch memory, which the caller keeps from file to file.
  void read_centred(Range rows, std::span<const double> origins, float* out,
                    std::vector<float>& room);

 private:
  void begin_part();
  void require_same_length(size_t rows, size_t target_rows) const;
  size_t read_part(Block block);
  bool read_centred_directly(Range rows, std::span<const double> origins, float* out,
                             std::vector<float>& room);
  Block make_block(size_t rows);
  void check(const Source& source, Block block, Range slots) const;
  void index_labels(const Source& source, Block block);

  std::vector<Part> parts_;
  size_t part_ = 0;
  size_t rows_of_part_ = 0;
  Sources sources_;
  Schema schema_;
  bool with_targets_;
  Classes* classes_;
  size_t inputs_;
  size_t width_;
  Picks picks_;
  std::vector<Pick> data_picks_;
  std::unordered_map<double, double> index_of_cell_;
  std::vector<double> values_;
};

}  // namespace mlptrain
