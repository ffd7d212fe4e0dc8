#pragma once

#include <memory>
#include <span>
#include <vector>

#include "parallel/communicator.hpp"

namespace mlptrain {

/// The bytes that each rank holds, one after another, for any rank to read parts of while their
/// owners wait in MPI. Making and destroying it are collective.
class RemoteBytes {
 public:
  /// `own` must outlive this object.
  RemoteBytes(Communicator ranks, std::span<const std::byte> own);
  RemoteBytes(const RemoteBytes&) = delete;
  RemoteBytes& operator=(const RemoteBytes&) = delete;
  ~RemoteBytes();

  [[nodiscard]] size_t size() const { return starts_.back(); }
  /// False if MPI has no one-sided communication here. Rank 0 then holds a copy of all the bytes,
  /// and only it may read.
  [[nodiscard]] bool stays_with_owners() const { return window_ != nullptr; }

  /// The result may lie in `room`.
  std::span<const std::byte> read(Range range, std::vector<std::byte>& room) const;

 private:
  struct Window;

  void open_window();
  void gather();

  Communicator ranks_;
  std::span<const std::byte> own_;
  std::vector<size_t> starts_{0};  // Of each rank's bytes, and then the end.
  std::unique_ptr<Window> window_;
  std::vector<std::byte> gathered_;
};

}  // namespace mlptrain
