#include "train/sum_tree.hpp"

#include <bit>

namespace mlptrain {
namespace {

class MovePlanner {
 public:
  MovePlanner(const std::vector<Subtree>& subtrees, size_t tiles,
              const std::function<size_t(size_t)>& node_of)
      : subtrees_(subtrees), tiles_(tiles), node_of_(node_of) {}

  // Each subtree belongs to the node that has its first tile.
  std::vector<TreeMove> plan() && {
    while (next_ < subtrees_.size()) {
      const size_t first = subtrees_[next_].tiles.begin;
      const size_t size = first == 0 ? std::bit_ceil(tiles_) : size_t{1} << std::countr_zero(first);
      const size_t buffer = complete(first, size);
      if (first > 0) {
        moves_.push_back({TreeMove::send, buffer, node_of_(first - size)});
      }
    }
    return std::move(moves_);
  }

 private:
  // Returns the buffer that will hold this subtree.
  size_t complete(size_t first, size_t size) {
    if (subtrees_[next_].tiles.size() == size) {
      return subtrees_[next_++].buffer;
    }
    const size_t left = complete(first, size / 2);
    const size_t middle = first + size / 2;
    if (next_ < subtrees_.size()) {
      const size_t right = complete(middle, size / 2);
      moves_.push_back({TreeMove::add, left, right});
    } else if (middle < tiles_) {
      moves_.push_back({TreeMove::receive, left, node_of_(middle)});
    }
    return left;
  }

  const std::vector<Subtree>& subtrees_;
  size_t tiles_;
  const std::function<size_t(size_t)>& node_of_;
  size_t next_ = 0;
  std::vector<TreeMove> moves_;
};

}  // namespace

FoldPlan::FoldPlan(Range tiles) {
  for (size_t tile = tiles.begin; tile < tiles.end; ++tile) {
    Range sum{tile, tile + 1};
    size_t merges = 0;
    while (!subtrees.empty() && subtrees.back().size() == sum.size() &&
           subtrees.back().begin % (2 * sum.size()) == 0) {
      sum.begin = subtrees.back().begin;
      subtrees.pop_back();
      ++merges;
    }
    folds.push_back({subtrees.size(), merges});
    subtrees.push_back(sum);
    buffers = std::max(buffers, subtrees.size());
  }
}

std::vector<TreeMove> plan_moves(const std::vector<Subtree>& subtrees, size_t tiles,
                                 const std::function<size_t(size_t)>& node_of) {
  return MovePlanner(subtrees, tiles, node_of).plan();
}

}  // namespace mlptrain
