#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/range.hpp"

namespace mlptrain {

/// A group of ranks. The default is this process alone, and makes no MPI call. Every function but
/// the plain accessors is collective.
class Communicator {
 public:
  struct Handle;

  Communicator() = default;
  explicit Communicator(std::shared_ptr<const Handle> handle);

  [[nodiscard]] size_t rank() const { return seat_.index; }
  [[nodiscard]] size_t size() const { return seat_.count; }
  [[nodiscard]] bool is_root() const { return rank() == 0; }
  [[nodiscard]] const Handle& handle() const { return *handle_; }

  /// The ranks that give the same colour, in their present order.
  [[nodiscard]] Communicator split(size_t colour) const;
  /// The ranks that can share memory with this one.
  [[nodiscard]] Communicator split_by_node() const;

  void barrier() const;
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;
  [[nodiscard]] size_t min(size_t value) const;
  [[nodiscard]] size_t max(size_t value) const;

  void broadcast_bytes(std::span<std::byte> bytes, size_t root = 0) const;

  /// Gives every rank the root's value: a plain struct, or a vector or string of any length.
  template <class T>
  void broadcast(T& value, size_t root = 0) const {
    if constexpr (std::is_trivially_copyable_v<T>) {
      broadcast_bytes(std::as_writable_bytes(std::span(&value, 1)), root);
    } else {
      size_t length = value.size();
      broadcast(length, root);
      value.resize(length);
      broadcast_bytes(std::as_writable_bytes(std::span(value)), root);
    }
  }

 private:
  std::shared_ptr<const Handle> handle_;
  Seat seat_;
};

}  // namespace mlptrain
