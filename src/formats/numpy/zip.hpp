#pragma once

#include <memory>
#include <string>
#include <vector>
#include "base/range.hpp"

namespace mlptrain {

/// A ZIP archive in memory, with or without ZIP64 sizes. Every failure is an `InputError`.
class Zip {
 public:
  struct Entry {
    std::string name;
    size_t method;
    size_t crc;
    size_t size;
    size_t packed_size;
    size_t header_at;
  };

  Zip(std::string file, std::string bytes);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::string unpack(const Entry& entry) const;

 private:
  [[nodiscard]] std::string_view slice(size_t at, size_t size) const;
  [[nodiscard]] size_t number(size_t at, size_t size) const;
  size_t read_entry(size_t at);
  [[noreturn]] void fail() const;

  std::string file_;
  std::string bytes_;
  std::vector<Entry> entries_;
};

}  // namespace mlptrain
