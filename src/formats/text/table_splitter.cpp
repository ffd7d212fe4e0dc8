#include "formats/text/table_splitter.hpp"

#include "base/text.hpp"

namespace mlptrain {
namespace {

std::vector<std::string_view> split_at(std::string_view record, std::span<const size_t> edges) {
  std::vector<std::string_view> cells;
  if (!edges.empty() && record.find_last_not_of(' ') + 1 == edges.back()) {
    for (size_t i = 0, start = 0; i < edges.size(); start = edges[i++]) {
      cells.push_back(trim(record.substr(start, edges[i] - start)));
    }
  }
  return cells;
}

}  // namespace

LineKind TableSplitter::split(std::string_view record) {
  cells_ = splitter_.split(record);
  full_count_ = splitter_.full_count();
  if (shape_.numeric_columns() > 0 && shape_.is_plain_row(cells_)) {
    return LineKind::row;
  }
  if (shape_.numeric_columns() > 0 && shape_.width() > 1 && is_rule(record)) {
    return LineKind::text;
  }
  const Pattern pattern(cells_, full_count_, codes_);
  const bool is_sound = shape_.fits(cells_.size(), full_count_) && shape_.conflicts(pattern) == 0 &&
                        shape_.count_in_numeric(pattern, CellKind::other) == 0;
  if (!is_sound && (delimiter_ == ' ' || delimiter_ == '\t') && shape_.numeric_columns() > 0 &&
      (adopt(split_loosely(record)) || adopt(split_at(record, edges_)))) {
    return LineKind::row;
  }
  return shape_.classify(cells_, pattern);
}

bool TableSplitter::adopt(std::vector<std::string_view> cells) {
  const Pattern pattern(cells, cells.size(), codes_);
  if (cells.size() != shape_.width() || shape_.conflicts(pattern) > 0 ||
      shape_.count_in_numeric(pattern, CellKind::other) > 0 ||
      shape_.count_in_numeric(pattern, CellKind::number) == 0) {
    return false;
  }
  cells_ = recut_ = std::move(cells);
  full_count_ = cells_.size();
  return true;
}

}  // namespace mlptrain
