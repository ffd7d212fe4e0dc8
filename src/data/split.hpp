#pragma once

#include <cstdint>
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

/// How many rows have each class.
std::vector<size_t> count_classes(TableView table, size_t column);

}  // namespace mlptrain
