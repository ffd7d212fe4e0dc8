#pragma once

#include <memory>
#include <span>

#include "base/buffer.hpp"
#include "parallel/communicator.hpp"

namespace mlptrain {

/// Floats that all ranks of a node see, with the guarantees of a `Buffer`. Making and destroying
/// it are collective over the node. A page lies in the NUMA domain that first touches it, so the
/// ranks take turns at that.
class NodeMemory {
 public:
  struct Untouched {};

  NodeMemory(const Communicator& node, size_t size);
  /// Leaves zeroing each part to those who will use it.
  NodeMemory(const Communicator& node, size_t size, Untouched);
  /// Shares the contents of the node root's buffer, which has `size` floats. The other ranks pass
  /// an empty one. A rank alone keeps the buffer itself.
  NodeMemory(const Communicator& node, size_t size, Buffer contents);
  NodeMemory(const NodeMemory&) = delete;
  NodeMemory& operator=(const NodeMemory&) = delete;
  ~NodeMemory();

  [[nodiscard]] float* data() const { return floats_.data(); }
  [[nodiscard]] std::span<float> span() const { return floats_; }

 private:
  struct Window;

  void open_window(const Communicator& node, size_t size);

  Buffer own_;
  std::unique_ptr<Window> window_;
  std::span<float> floats_;
};

/// Collective: frees the `NodeMemory` that an exception has destroyed on all of these ranks.
void free_abandoned_windows(const Communicator& ranks);

/// Collective: whether MPI gives every node a shared window. Some of its components have none.
bool has_shared_windows(const Communicator& world, const Communicator& node);

/// Collective: whether every node has room for its `bytes` where MPI keeps shared windows. It
/// grants larger ones, which crash on first touch.
bool fits_in_shared_memory(const Communicator& world, const Communicator& node, double bytes);

}  // namespace mlptrain
