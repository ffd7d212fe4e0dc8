#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct zip;

namespace mlptrain::excel {

/// An XML element's start. Names lack their namespace prefixes.
class Tag {
 public:
  Tag(std::string_view name, const char** attributes) : name_(name), attributes_(attributes) {}

  [[nodiscard]] std::string_view name() const { return name_; }
  /// Empty if it has no such attribute.
  [[nodiscard]] std::string_view operator[](std::string_view attribute) const;

 private:
  std::string_view name_;
  const char** attributes_;
};

/// `close` gets the element's name, and the text since the last start of any.
struct XmlHandlers {
  std::function<void(const Tag&)> open;
  std::function<void(std::string_view, const std::string&)> close;
};

/// The ZIP archive of XML parts that a workbook is. Every failure is an `InputError`.
class Package {
 public:
  /// The bytes must outlive it.
  Package(std::string name, std::string_view bytes);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool has(const std::string& part) const;
  void parse(const std::string& part, const XmlHandlers& handlers);
  /// Counts bytes that come of the workbook, and refuses it once it proves a decompression bomb.
  void count_unpacked(size_t bytes);
  [[noreturn]] void refuse(const std::string& detail) const;

 private:
  std::string name_;
  double packed_bytes_;
  double unpacked_bytes_ = 0;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace mlptrain::excel
