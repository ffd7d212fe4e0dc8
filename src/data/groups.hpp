#pragma once

#include "data/schema.hpp"

namespace mlptrain {

/// Which rows belong together, and so must stay on one side of a split.
class Groups {
 public:
  /// Neighbouring rows of one group.
  struct Run {
    size_t group;
    size_t rows;
  };

  Groups() = default;
  /// Reads the column, or else counts along the NetCDF dimension, of this name. The rows that were
  /// dropped when the schema's columns were read are left out.
  Groups(const std::vector<Part>& parts, const Schema& schema, const std::string& name,
         std::span<const size_t> dropped_rows);
  /// Adds a row. Groups are numbered in the order of their first rows.
  void add(size_t group);

  [[nodiscard]] size_t count() const { return sizes_.size(); }
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }

  // These mark the groups to hold out: at least one, and never all. With a `seed` they are drawn
  // at random, and without they are the last. There must be a group for each side or fold.

  /// As near to this many rows as whole groups come.
  [[nodiscard]] std::vector<bool> hold_out(size_t rows, std::optional<std::uint64_t> seed) const;
  /// The folds hold every group once, unless one would have over `most_rows`.
  [[nodiscard]] std::vector<bool> hold_out_fold(WorkerId fold, std::optional<std::uint64_t> seed,
                                                size_t most_rows) const;

 private:
  [[nodiscard]] std::vector<size_t> order(std::optional<std::uint64_t> seed) const;

  std::vector<Run> runs_;
  std::vector<size_t> sizes_;
};

}  // namespace mlptrain
