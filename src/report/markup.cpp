#include "report/markup.hpp"

#include <fmt/format.h>
#include <cmath>
#include "formats/text/lines.hpp"

namespace mlptrain::reporting {

Markup::Markup(const std::string& text) {
  for (const char byte : as_utf8(text)) {
    if (byte == '<' || byte == '>' || byte == '&' || byte == '"') {
      html_ += fmt::format("&#{};", static_cast<int>(byte));
    } else {
      html_ += static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
    }
  }
}

Markup::Markup(const char* tag, std::initializer_list<Attribute> attributes, const Markup& content)
    : html_(fmt::format("<{}", tag)) {
  for (const Attribute& attribute : attributes) {
    html_ += fmt::format(" {}=\"{}\"", attribute.name, Markup(attribute.value).html_);
  }
  html_ += fmt::format(">{}</{}>", content.html_, tag);
}

Markup& Markup::operator+=(const Markup& more) {
  html_ += more.html_;
  return *this;
}

Markup element(const char* tag, const Markup& content) {
  return {tag, {}, content};
}

Markup section(const char* id, const Markup& heading, const Markup& content) {
  return content.empty() ? content
                         : Markup("section", {{"id", id}}, element("h2", heading) + content);
}

Markup table_row(const char* cell_tag, const std::vector<std::string>& cells) {
  Markup row;
  for (const std::string& cell : cells) {
    row += element(cell_tag, abridged(cell));
  }
  return element("tr", row);
}

Markup table_of(const Markup& rows) {
  return {"div", {{"class", "table"}}, element("table", rows)};
}

std::string figure_text(double value) {
  if (!std::isfinite(value)) {
    return "–";
  }
  // Good fits differ in R² only after several nines.
  return fmt::format("{:.{}g}", value, value > 0.999 && value < 1 ? 6 : 4);
}

std::string percent_text(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

std::string abridged(const std::string& text, size_t length) {
  std::string whole = as_utf8(text);
  if (whole.size() <= length) {
    return whole;
  }
  while ((whole[length] & 0xC0) == 0x80) {  // Not within a character.
    --length;
  }
  return whole.substr(0, length) + "…";
}

}  // namespace mlptrain::reporting
