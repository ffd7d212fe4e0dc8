#pragma once

#include <functional>
#include <vector>

#include "base/range.hpp"

/// The order in which a reproducible run adds up its tiles: neighbours in pairs, then those pairs
/// in pairs, and so on. The tree depends on the number of tiles alone. These plans share it out.
namespace mlptrain {

/// How one worker folds its tiles into as few subtrees as it can, on a stack of buffers.
struct FoldPlan {
  explicit FoldPlan(Range tiles);

  /// A tile's gradient is added to the `merges` buffers from `slot` on, from the last to the first,
  /// and the result goes to `slot`.
  struct Fold {
    size_t slot;
    size_t merges;
  };

  std::vector<Fold> folds;      ///< One for each tile.
  std::vector<Range> subtrees;  ///< The tiles that each buffer holds in the end.
  size_t buffers = 0;
};

/// One move in adding up a node's subtrees, and those of the nodes after it.
struct TreeMove {
  enum Kind {
    add,      ///< `buffer` += the buffer `other`
    receive,  ///< `buffer` += what the node `other` sends
    send,     ///< `buffer` goes to the node `other`
  };

  Kind kind;
  size_t buffer;
  size_t other;
};

struct Subtree {
  Range tiles;
  size_t buffer;
};

/// `subtrees` are a node's, in order. The whole sum ends up in the buffer that holds tile 0.
std::vector<TreeMove> plan_moves(const std::vector<Subtree>& subtrees, size_t tiles,
                                 const std::function<size_t(size_t tile)>& node_of);

}  // namespace mlptrain
