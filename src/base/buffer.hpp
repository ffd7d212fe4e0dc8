#pragma once

#include <span>
#include <utility>

#include "base/range.hpp"

namespace mlptrain {

/// Floats in a cache line, which is also the widest vector that we use.
inline constexpr size_t line_floats = 16;

/// Zeroed floats that start on a cache line. A vector load that starts inside the buffer may run
/// past its end, because one more line follows. Large buffers ask for huge pages.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) { resize(size); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  /// Keeps the values that still fit. A large buffer is not copied, so its peak is its size.
  void resize(size_t size);

  [[nodiscard]] float* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::span<float> span() const { return {data_, size_}; }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

  float* data_ = nullptr;
  size_t size_ = 0;
};

/// Hands out the offsets of consecutive parts of one buffer, each starting on a cache line.
class LayoutBuilder {
 public:
  size_t take(size_t floats) { return std::exchange(size_, size_ + round_up(floats, line_floats)); }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  size_t size_ = 0;
};

}  // namespace mlptrain
