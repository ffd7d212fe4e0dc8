#include "train/sum_tree.hpp"

#include <bit>
#include <deque>
#include <map>
#include <random>

#include "support/files.hpp"

namespace mlptrain::test {
namespace {

// Sums are texts here, so that their brackets show the order of the additions.
std::string sum_of(const std::string& left, const std::string& right) {
  return "(" + left + "+" + right + ")";
}

std::string whole_tree(Range tiles) {
  if (tiles.size() == 1) {
    return std::to_string(tiles.begin);
  }
  const size_t middle = tiles.begin + std::bit_ceil(tiles.size()) / 2;
  return sum_of(whole_tree({tiles.begin, middle}), whole_tree({middle, tiles.end}));
}

void fold_tiles(Range tiles, std::vector<std::string>& buffers, std::vector<Subtree>& subtrees) {
  const FoldPlan plan(tiles);
  const size_t first = buffers.size();
  buffers.resize(first + plan.buffers);
  for (size_t i = 0; i < tiles.size(); ++i) {
    std::string sum = std::to_string(tiles.begin + i);
    for (size_t merge = plan.folds[i].merges; merge-- > 0;) {
      sum = sum_of(buffers.at(first + plan.folds[i].slot + merge), sum);
    }
    buffers.at(first + plan.folds[i].slot) = sum;
  }
  for (size_t i = 0; i < plan.subtrees.size(); ++i) {
    subtrees.push_back({plan.subtrees[i], first + i});
  }
}

// The nodes run from the last to the first, since messages only go that way.
std::string shared_out(size_t tiles, size_t nodes, size_t workers) {
  std::map<std::pair<size_t, size_t>, std::deque<std::string>> mail;
  std::vector<std::string> buffers;
  for (size_t node = nodes; node-- > 0;) {
    buffers.clear();
    std::vector<Subtree> subtrees;
    for (size_t worker = 0; worker < workers; ++worker) {
      fold_tiles(share(share(tiles, {node, nodes}), {worker, workers}), buffers, subtrees);
    }
    for (const TreeMove& move :
         plan_moves(subtrees, tiles, [&](size_t tile) { return owner_of(tile, tiles, nodes); })) {
      std::string& sum = buffers.at(move.buffer);
      if (move.kind == TreeMove::send) {
        mail[{node, move.other}].push_back(sum);
      } else if (move.kind == TreeMove::add) {
        sum = sum_of(sum, buffers.at(move.other));
      } else {
        sum = sum_of(sum, mail[{move.other, node}].at(0));
        mail[{move.other, node}].pop_front();
      }
    }
  }
  return buffers.at(0);
}

TEST(SumTree, IsTheSameHoweverItIsSharedOut) {
  EXPECT_EQ(shared_out(5, 2, 1), "(((0+1)+(2+3))+4)");
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const size_t tiles = 1 + random() % 70;
    const size_t nodes = 1 + random() % 12;
    const size_t workers = 1 + random() % 6;
    ASSERT_EQ(shared_out(tiles, nodes, workers), whole_tree({0, tiles}))
        << nodes << " x " << workers;
  }
  EXPECT_EQ(shared_out(10'000, 157, 64), whole_tree({0, 10'000}));
}

}  // namespace
}  // namespace mlptrain::test
