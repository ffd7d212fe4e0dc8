#pragma once

#include <memory>
#include <string>
#include <vector>
#include "base/range.hpp"

struct zip;

namespace mlptrain {

/// A ZIP archive in memory, read with libzip. Every failure is an `InputError`.
class ZipArchive {
 public:
  struct Entry {
    std::string name;
    size_t index;
    size_t size;
    size_t method;
    size_t crc;
  };

  /// `bytes` must outlive it.
  ZipArchive(std::string file, const std::string& bytes);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] std::string unpack(const Entry& entry) const;

 private:
  [[noreturn]] void fail() const;

  std::string file_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<Entry> entries_;
};

}  // namespace mlptrain
