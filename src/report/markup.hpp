#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace mlptrain::reporting {

struct Attribute {
  const char* name;
  std::string value;
};

/// A piece of HTML or SVG. Text gets in only by being escaped, so it can never become a tag.
class Markup {
 public:
  Markup() = default;
  Markup(const std::string& text);
  Markup(const char* text) : Markup(std::string(text)) {}
  /// An element.
  Markup(const char* tag, std::initializer_list<Attribute> attributes, const Markup& content = {});

  Markup& operator+=(const Markup& more);
  friend Markup operator+(Markup first, const Markup& second) { return std::move(first += second); }
  [[nodiscard]] const std::string& html() const { return html_; }
  [[nodiscard]] bool empty() const { return html_.empty(); }

 private:
  std::string html_;
};

/// An element without attributes.
Markup element(const char* tag, const Markup& content);
/// Nothing if there is no content.
Markup section(const char* id, const Markup& heading, const Markup& content);
/// One row, each of whose cells is a `cell_tag`.
Markup table_row(const char* cell_tag, const std::vector<std::string>& cells);
/// A table that scrolls sideways where it is too wide.
Markup table_of(const Markup& rows);

/// Four digits of a measured value, or a dash if there is none.
std::string figure_text(double value);
/// "12.5%".
std::string percent_text(double share);
/// The start of a name or value that would swamp the page.
std::string abridged(const std::string& text, std::size_t length = 200);

}  // namespace mlptrain::reporting
