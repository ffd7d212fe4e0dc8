#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/range.hpp"
#include "parallel/packet.hpp"

namespace mlptrain {

/// A group of ranks. The default is this process alone, and makes no MPI call. Every function but
/// the plain accessors is collective.
class Communicator {
 public:
  struct Handle;

  Communicator() = default;
  explicit Communicator(std::shared_ptr<const Handle> handle);

  [[nodiscard]] size_t rank() const { return id_.index; }
  [[nodiscard]] size_t size() const { return id_.count; }
  [[nodiscard]] bool is_root() const { return rank() == 0; }
  [[nodiscard]] const Handle& handle() const { return *handle_; }

  /// The ranks that give the same colour, by `key` and then in their present order.
  [[nodiscard]] Communicator split(size_t colour, size_t key = 0) const;
  /// The ranks that can share memory with this one.
  [[nodiscard]] Communicator split_by_node() const;

  void barrier() const;
  void sum(std::span<float> values) const;
  void sum(std::span<double> values) const;
  [[nodiscard]] size_t min(size_t value) const;
  [[nodiscard]] size_t max(size_t value) const;

  /// The sum of the values of the ranks below this one.
  [[nodiscard]] size_t sum_below(size_t value) const;
  /// Every rank's bytes, in their order. For small packets and few ranks.
  [[nodiscard]] std::vector<std::string> gather_all(const std::string& bytes) const;

  /// These two pairs are not collective. Messages between two ranks keep their order.
  void send_bytes(std::span<const std::byte> bytes, size_t to) const;
  void receive_bytes(std::span<std::byte> bytes, size_t from) const;
  void send(const std::string& packet, size_t to) const;
  [[nodiscard]] std::string receive(size_t from) const;
  /// Not collective either: a rank whose message is waiting. Unless it `waits`, there may be none.
  [[nodiscard]] std::optional<size_t> next_sender(bool waits) const;

  void broadcast_bytes(std::span<std::byte> bytes, size_t root = 0) const;

  /// Gives every rank the root's value, which is anything that can go in a packet.
  template <class T>
  void broadcast(T& value, size_t root = 0) const {
    if constexpr (std::is_trivially_copyable_v<T>) {
      broadcast_bytes(std::as_writable_bytes(std::span(&value, 1)), root);
    } else if (size() > 1) {
      std::string packet = rank() == root ? to_packet(value) : "";
      size_t length = packet.size();
      broadcast(length, root);
      packet.resize(length);
      broadcast_bytes(std::as_writable_bytes(std::span(packet)), root);
      if (rank() != root) {
        value = from_packet<T>(std::move(packet));
      }
    }
  }

 private:
  std::shared_ptr<const Handle> handle_;
  WorkerId id_;
};

}  // namespace mlptrain
