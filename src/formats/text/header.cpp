#include "formats/text/header.hpp"

#include <array>
#include <set>

#include "base/text.hpp"
#include "formats/text/cells.hpp"
#include "formats/text/units.hpp"

namespace mlptrain {
namespace {

using Names = std::vector<std::string>;

Names cut_at(std::string_view line, char delimiter) {
  CellSplitter splitter(delimiter);
  const Cells cells = splitter.split(line);
  return {cells.begin(), cells.end()};
}

std::string_view without_brackets(std::string_view text) {
  const bool is_one_pair = is_bracketed(text) && text.find(text[0], 1) == std::string_view::npos;
  return is_one_pair ? trim(text.substr(1, text.size() - 2)) : text;
}

// A percent sign that touches a word is part of a name, such as "%CO2".
std::string_view without_mark(std::string_view line) {
  const std::string_view text = trim(line);
  const bool has_mark = is_comment(text) && (!text.starts_with('%') || text.starts_with("% "));
  return has_mark ? trim(text.substr(std::min(text.find_first_not_of("#%!/"), text.size()))) : line;
}

Names cut_at_wide_gaps(std::string_view line) {
  Names names;
  for (line = trim(line); !line.empty();) {
    const size_t end = std::min({line.find("  "), line.find('\t'), line.size()});
    names.emplace_back(line.substr(0, end));
    line = trim(line.substr(end));
  }
  return names;
}

// "time (s) speed (m/s)" has two names.
Names with_units_attached(const Names& words) {
  Names names;
  bool is_open = false;
  for (const std::string& word : words) {
    if (!names.empty() && (is_open || word.starts_with('(') || word.starts_with('['))) {
      names.back() += ' ' + word;
      is_open = !word.ends_with(')') && !word.ends_with(']');
    } else {
      names.push_back(word);
    }
  }
  return names;
}

// Without the parentheses of vectors, or a first word such as "~A" that only marks the line.
Names without_decoration(Names words) {
  if (!words.empty() && words[0].find_first_of("~*&>") == 0) {
    words.erase(words.begin());
  }
  for (std::string& word : words) {
    if (std::ranges::count(word, '(') != std::ranges::count(word, ')')) {
      std::erase_if(word, [](char letter) { return letter == '(' || letter == ')'; });
    }
  }
  return words;
}

// Units, groups of columns, and kinds of average all repeat or leave gaps, which names do not.
bool annotates(const Names& cells, size_t width) {
  return cells.size() < width || are_units(cells, width) ||
         std::set(cells.begin(), cells.end()).size() < width ||
         std::find(cells.begin() + 1, cells.end(), "") != cells.end();
}

// The cells of a line that could head a table of this width.
std::optional<Names> heading_in(std::string_view line, char delimiter, size_t width) {
  const Names names = names_in(line, delimiter, width);
  CellSplitter splitter(delimiter);
  const Cells cells = splitter.split(without_mark(line));
  const Pattern pattern(cells, splitter.full_count(), {});
  const bool is_padded = names.size() > 1 && names.size() < width && pattern.full_count >= width;
  const bool has_words =
      pattern.words > 0 && (is_comment(line) || pattern.words >= pattern.numbers);
  const bool is_setting =
      has_words &&
      (std::ranges::count(cells, "=") > 0 ||
       (std::ranges::any_of(cells, [](std::string_view cell) { return cell.ends_with(':'); }) &&
        !cells.back().ends_with(':')));
  if ((names.size() != width && !is_padded) || !has_words || is_rule(line) ||
      (delimiter == ' ' && is_setting)) {
    return std::nullopt;
  }
  return names;
}

// Units of single letters may be the names under a title. Without units, the names may be unknown
// units or a note, under the true names.
size_t rival_of(const Header& header, std::span<const TextRecord> above, char delimiter,
                size_t width) {
  if (!header.units.empty()) {
    const TextRecord& units = above[header.more_records.front()];
    const Names cells = names_in(units.text, delimiter, width);
    const auto is_letter = [](const std::string& cell) { return cell.size() == 1 && cell != "-"; };
    return std::ranges::all_of(cells, is_letter) ? units.line : 0;
  }
  if (header.record == 0 || above[header.record - 1].line + 1 != above[header.record].line) {
    return 0;
  }
  const TextRecord& upper = above[header.record - 1];
  const std::optional<Names> cells = heading_in(upper.text, delimiter, width);
  return cells && !is_comment(upper.text) && !annotates(*cells, width) &&
                 std::ranges::none_of(*cells, looks_like_number)
             ? upper.line
             : 0;
}

// What follows a keyword such as "VARIABLES =".
std::optional<std::string_view> declared_list(std::string_view line) {
  line = trim(without_mark(line));
  const size_t mark = line.substr(0, 20).find_first_of("=:");
  constexpr std::array keywords{"variables", "columns", "fields"};
  if (mark == std::string_view::npos ||
      std::ranges::count(keywords, lower_case(trim(line.substr(0, mark)))) == 0) {
    return std::nullopt;
  }
  return line.substr(mark + 1);
}

std::optional<std::string> attribute_in(std::string_view line) {
  constexpr std::string_view keyword = "@attribute";
  line = trim(line);
  if (lower_case(line.substr(0, keyword.size())) != keyword) {
    return std::nullopt;
  }
  line = trim(line.substr(keyword.size()));
  const bool is_quoted = line.starts_with('\'') || line.starts_with('"');
  return std::string(is_quoted ? line.substr(1, line.find(line[0], 1) - 1)
                               : line.substr(0, line.find_first_of(" \t{")));
}

}  // namespace

Names names_in(std::string_view line, char delimiter, size_t width) {
  Names plain = cut_at(line, delimiter);
  const std::string_view bare = without_mark(line);
  if (const std::string_view inner = without_brackets(trim(bare));
      inner.size() < trim(line).size()) {
    line = inner.size() < trim(bare).size() ? inner : bare;
    plain = cut_at(line, delimiter);
  }
  if (plain.size() != width && (delimiter == ' ' || delimiter == '\t')) {
    const Names words = cut_at(line, ' ');
    for (const Names& names :
         {cut_at(line, '\t'), cut_at_wide_gaps(line), with_units_attached(words),
          without_decoration(words), words, cut_at(line, ',')}) {
      if (names.size() == width) {
        return names;
      }
    }
  }
  return delimiter == ' ' && without_decoration(plain).size() == width ? without_decoration(plain)
                                                                       : plain;
}

std::optional<Header> declared_header(std::span<const TextRecord> above, size_t width) {
  std::optional<Header> found;
  Header attributes;
  for (size_t i = 0; i < above.size(); ++i) {
    if (const std::optional<std::string> name = attribute_in(above[i].text)) {
      attributes.record = attributes.names.empty() ? i : attributes.record;
      attributes.more_records.push_back(i);
      attributes.names.push_back(*name);
    }
    std::optional<std::string_view> list = declared_list(above[i].text);
    Header header{i};
    while (list) {  // Tecplot's may go on, with a quoted name on each line.
      const Names by_comma = cut_at(*list, ',');
      const bool has_commas = by_comma.size() > 1 || trim(*list).ends_with(',');
      std::ranges::copy(has_commas ? by_comma : cut_at(*list, ' '),
                        std::back_inserter(header.names));
      list.reset();
      if (i + 1 < above.size() && trim(above[i + 1].text).starts_with('"')) {
        header.more_records.push_back(++i);
        list = above[i].text;
      }
    }
    if (header.names.size() == width && !looks_like_number(header.names[0])) {
      found = header;
    }
  }
  return attributes.names.empty() ? found : attributes;
}

Header header_at(std::span<const TextRecord> above, size_t record, char delimiter, size_t width) {
  Header header{record, names_in(above[record].text, delimiter, width)};
  header.is_comment = is_comment(above[record].text);
  for (size_t i = record + 1; i < above.size(); ++i) {
    const std::optional<Names> cells = heading_in(above[i].text, delimiter, width);
    if (cells && header.units.empty() && !is_comment(above[i].text) == !header.is_comment) {
      for (const std::string& cell : *cells) {
        header.units.emplace_back(without_brackets(cell));
      }
      header.more_records.push_back(i);
    }
  }
  return header;
}

// Going up from the rows, it passes rules, a count and a few notes, and then any annotations.
std::optional<Header> header_above(std::span<const TextRecord> above, char delimiter,
                                   size_t width) {
  constexpr size_t most_notes = 3;
  std::optional<size_t> found;
  std::optional<size_t> in_comment;
  bool is_next_to_table = true;
  bool takes_comment = true;
  bool has_units = false;
  for (size_t i = above.size(), notes = 0; i-- > 0;) {
    const std::string& text = above[i].text;
    if (is_rule(text) || (!found && is_count_line(text, width)) ||
        cut_at(text, delimiter).empty()) {
      continue;
    }
    const std::optional<Names> cells = heading_in(text, delimiter, width);
    if (is_comment(text)) {
      takes_comment = takes_comment && is_next_to_table && cells && cells->size() == width;
      if (takes_comment) {
        in_comment = i;
        // A title in a comment easily has as many words as there are columns, so letters are names.
        takes_comment =
            are_units(*cells, width) && std::ranges::any_of(*cells, [](const std::string& cell) {
              return cell.size() > 1 && are_units({&cell, 1}, 1);
            });
      }
    } else if (cells && (!found || has_units || above[i].line + 1 == above[i + 1].line)) {
      has_units =
          are_units(*cells, width) &&
          std::ranges::any_of(*cells, [](const std::string& cell) { return cell.size() > 1; });
      found = i;
      in_comment.reset();
      takes_comment = std::ranges::all_of(*cells, is_bracketed);
      if (!annotates(*cells, width)) {
        break;
      }
    } else if (const Names words = cut_at(text, delimiter);
               found || in_comment || ++notes > most_notes || is_mostly_numbers(text) ||
               (words.size() > 1 && text.find_first_of("=:") == std::string::npos)) {
      break;
    } else {
      is_next_to_table = false;
    }
  }
  // A comment next to the table has the names only if no plain line does, or that is all units.
  const std::optional<size_t> chosen = in_comment ? in_comment : found;
  if (!chosen) {
    return std::nullopt;
  }
  Header header = header_at(above, *chosen, delimiter, width);
  if (!in_comment) {
    header.rival_line = rival_of(header, above, delimiter, width);
  }
  if (found && in_comment) {
    for (const std::string& cell : names_in(above[*found].text, delimiter, width)) {
      header.units.emplace_back(without_brackets(cell));
    }
    header.more_records.push_back(*found);
  }
  return header;
}

bool is_count_line(std::string_view line, size_t width) {
  if (line.size() > 40 || line.find_first_not_of("0123456789 \t") != std::string_view::npos) {
    return false;
  }
  const Names numbers = cut_at(line, ' ');
  return numbers.size() < width &&
         (numbers.size() == 1 ||
          (numbers.size() == 2 && std::ranges::count(numbers, std::to_string(width)) > 0));
}

}  // namespace mlptrain
