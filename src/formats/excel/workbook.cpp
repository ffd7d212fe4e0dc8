#include "formats/excel/workbook.hpp"

#include <fmt/chrono.h>

#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "base/range.hpp"
#include "base/regex.hpp"

namespace mlptrain::excel {
namespace {

constexpr size_t most_sheet_rows = size_t{1} << 20;
constexpr size_t most_sheet_columns = size_t{1} << 14;

size_t whole_or(size_t fallback, std::string_view text) {
  std::from_chars(text.data(), text.data() + text.size(), fallback);
  return fallback;
}

// From 1, of a name such as "AB12".
size_t column_number(std::string_view name) {
  size_t number = 0;
  for (const char letter : name.substr(0, std::min<size_t>(4, name.find_first_of("0123456789")))) {
    number = 26 * number + static_cast<size_t>(letter - 'A' + 1);
  }
  return number;
}

bool is_date_format(const std::string& code) {
  static const Regex literals(R"("[^"]*"|\[[^\]]*\]|[\\_*].)");
  const std::string bare = literals.remove_from(code.substr(0, 255));
  return !code.starts_with("[h") && bare.find_first_of("ydhYDH") != std::string::npos;
}

// Joins the runs of a string, without the phonetic guides of Japanese text.
class StringJoiner {
 public:
  void open(const Tag& tag) { is_guide_ = is_guide_ || tag.name() == "rPh"; }
  void close(std::string_view name, const std::string& text) {
    is_guide_ = is_guide_ && name != "rPh";
    joined_ += name == "t" && !is_guide_ ? text : "";
  }
  std::string take() { return std::exchange(joined_, {}); }

 private:
  std::string joined_;
  bool is_guide_ = false;
};

}  // namespace

std::string cell_name(size_t row, size_t column) {
  std::string name = std::to_string(row);
  for (size_t number = column + 1; number > 0; number = (number - 1) / 26) {
    name.insert(name.begin(), static_cast<char>('A' + (number - 1) % 26));
  }
  return name;
}

Workbook::Workbook(Package& package) : package_(package) {
  std::map<std::string, std::string, std::less<>> sheet_parts;
  package.parse("xl/_rels/workbook.xml.rels", {[&](const Tag& tag) {
                  const std::string target(tag["Target"]);
                  const std::string part =
                      target.starts_with('/') ? target.substr(1) : "xl/" + target;
                  if (tag["Type"].ends_with("/worksheet")) {
                    sheet_parts.emplace(tag["Id"], part);
                  } else if (tag["Type"].ends_with("/sharedStrings")) {
                    read_strings(part);
                  } else if (tag["Type"].ends_with("/styles")) {
                    read_styles(part);
                  }
                }});
  package.parse("xl/workbook.xml", {[&](const Tag& tag) {
                  if (const auto part = sheet_parts.find(tag["id"]);
                      tag.name() == "sheet" && part != sheet_parts.end()) {
                    sheets_.push_back(
                        {std::string(tag["name"]), part->second, tag["state"].ends_with("idden")});
                  }
                  counts_from_1904_ =
                      counts_from_1904_ || tag["date1904"] == "1" || tag["date1904"] == "true";
                }});
}

void Workbook::read_strings(const std::string& part) {
  StringJoiner joiner;
  package_.parse(part, {[&](const Tag& tag) { joiner.open(tag); },
                        [&](std::string_view name, const std::string& text) {
                          joiner.close(name, text);
                          if (name == "si") {
                            strings_.push_back(joiner.take());
                          }
                        }});
}

// A date is a number of days whose style shows it as one.
void Workbook::read_styles(const std::string& part) {
  std::map<size_t, bool> own_formats;
  bool is_in_cell_styles = false;
  const auto open = [&](const Tag& tag) {
    const size_t format = whole_or(0, tag["numFmtId"]);
    is_in_cell_styles = is_in_cell_styles || tag.name() == "cellXfs";
    if (tag.name() == "numFmt") {
      own_formats.emplace(format, is_date_format(std::string(tag["formatCode"])));
    } else if (tag.name() == "xf" && is_in_cell_styles) {
      const bool is_built_in = (format >= 14 && format <= 22) || (format >= 27 && format <= 36) ||
                               (format >= 50 && format <= 58);
      shows_date_.push_back(own_formats.contains(format) ? own_formats[format] : is_built_in);
    }
  };
  package_.parse(part, {open, [&](std::string_view name, const std::string&) {
                          is_in_cell_styles = is_in_cell_styles && name != "cellXfs";
                        }});
}

std::string Workbook::text_of(const std::string& type, size_t style, std::string value) {
  if (type == "s") {
    const size_t index = whole_or(SIZE_MAX, value);
    if (index >= strings_.size()) {
      package_.refuse("a cell's text is missing");
    }
    package_.count_unpacked(strings_[index].size());
    return strings_[index];
  }
  if (type == "b") {
    return value == "0" ? "False" : "True";  // As pandas writes them to a text file.
  }
  constexpr double year_10000 = 2'958'466;
  if (double days = -1;
      (type.empty() || type == "n") && style < shows_date_.size() && shows_date_[style]) {
    std::from_chars(value.data(), value.data() + value.size(), days);
    if (days >= 0 && days < year_10000) {
      const double since_1970 = days - (counts_from_1904_ ? 24107 : 25569);
      return fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(std::llround(86400 * since_1970)));
    }
  }
  return value;
}

std::vector<SheetRow> Workbook::rows_of(const Sheet& sheet) {
  std::vector<SheetRow> rows;
  size_t row = 0;  // These two count from 1. A file may leave out the next one's number.
  size_t column = 0;
  std::string type;
  size_t style = 0;
  std::string value;
  bool lacks_value = false;
  StringJoiner joiner;
  const auto advance = [&](size_t& number, size_t next, size_t most) {
    if (next <= number || next > most) {
      package_.refuse("its cells are out of order, or beyond the end of a sheet");
    }
    number = next;
  };
  const auto open = [&](const Tag& tag) {
    joiner.open(tag);
    lacks_value = lacks_value || tag.name() == "f";
    if (tag.name() == "row") {
      advance(row, whole_or(row + 1, tag["r"]), most_sheet_rows);
      column = 0;
    } else if (tag.name() == "c") {
      advance(column, tag["r"].empty() ? column + 1 : column_number(tag["r"]), most_sheet_columns);
      type = tag["t"];
      style = whole_or(0, tag["s"]);
      value.clear();
      lacks_value = false;
    }
  };
  const auto close = [&](std::string_view name, const std::string& text) {
    joiner.close(name, text);
    if (name == "v" || name == "is") {
      value = name == "v" ? text : joiner.take();
      lacks_value = lacks_value && value.empty() && type != "str";  // A formula may give "".
    } else if (name == "c") {
      Cell cell{column - 1, value.empty() ? "" : text_of(type, style, value)};
      cell.is_number = (type.empty() || type == "n") && cell.text == value;
      if (cell.text.empty() && !lacks_value) {
        return;
      }
      if (rows.empty() || rows.back().number != row) {
        rows.push_back({row});
      }
      rows.back().cells.push_back(std::move(cell));
    }
  };
  package_.parse(sheet.part, {open, close});
  return rows;
}

}  // namespace mlptrain::excel
