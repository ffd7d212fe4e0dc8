#include "base/buffer.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace mlptrain {
namespace {

constexpr std::align_val_t alignment{line_floats * sizeof(float)};
constexpr size_t huge_page = size_t{2} << 20;

// Below this a huge page would be mostly waste, and the heap serves.
bool is_mapped(size_t size) {
  return size * sizeof(float) >= huge_page / 2;
}

size_t bytes_for(size_t size) {
  const size_t bytes = (size + line_floats) * sizeof(float);
  return is_mapped(size) ? round_up(bytes, huge_page) : bytes;
}

float* with_huge_pages(void* mapping, size_t bytes) {
  if (mapping == MAP_FAILED) {
    throw std::bad_alloc();
  }
  madvise(mapping, bytes, MADV_HUGEPAGE);  // Only a wish: the kernel may say no.
  return static_cast<float*>(mapping);
}

float* allocate(size_t size) {
  const size_t bytes = bytes_for(size);
  if (is_mapped(size)) {
    return with_huge_pages(
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes);
  }
  return static_cast<float*>(std::memset(::operator new(bytes, alignment), 0, bytes));
}

}  // namespace

Buffer::~Buffer() {
  if (is_mapped(size_)) {
    munmap(data_, bytes_for(size_));
  } else {
    ::operator delete(data_, alignment);
  }
}

void Buffer::resize(size_t size) {
  if (is_mapped(size_) && is_mapped(size)) {
    const size_t bytes = bytes_for(size);
    data_ = with_huge_pages(mremap(data_, bytes_for(size_), bytes, MREMAP_MAYMOVE), bytes);
    if (size < size_) {
      std::fill(data_ + size, data_ + std::min(size_, bytes / sizeof(float)), 0.0F);
    }
    size_ = size;
    return;
  }
  Buffer resized;
  resized.data_ = allocate(size);
  resized.size_ = size;
  std::copy_n(data_, std::min(size, size_), resized.data_);
  swap(resized);
}

}  // namespace mlptrain
