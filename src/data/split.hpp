#pragma once

#include <cstdint>
#include <optional>
#include <vector>
#include "data/table.hpp"

namespace mlptrain {

enum class SplitKind { automatic, random, stratified, tail };

// Each marks `count` rows for validation.

std::vector<bool> random_rows(size_t rows, size_t count, std::uint64_t seed);
std::vector<bool> last_rows(size_t rows, size_t count);
/// Each class, by its index in `column`, gives its share. None gives its last row, so there may be
/// fewer.
std::vector<bool> stratified_rows(TableView table, size_t column, size_t count, std::uint64_t seed);

/// Marks up to `most` rows of one fold. The folds hold every row once, and the first is what the
/// functions above give for a fraction of one fold. `labels` is the column to stratify by, if any.
std::vector<bool> fold_rows(TableView table, std::optional<size_t> labels, bool is_tail,
                            WorkerId fold, std::uint64_t seed, size_t most = SIZE_MAX);

/// How many rows have each class.
std::vector<size_t> count_classes(TableView table, size_t column);

}  // namespace mlptrain
