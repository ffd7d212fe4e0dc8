#include "export/language.hpp"

#include <algorithm>
#include <set>
#include "base/text.hpp"

namespace mlptrain::exporting {
namespace {

bool is_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

bool is_in_identifier(char byte) {
  return is_letter(byte) || (byte >= '0' && byte <= '9') || byte == '_';
}

// The template's identifiers outside comments, quotes and placeholders, less the fields of structs.
std::set<std::string> identifiers_in(const Language& language) {
  const std::string_view code = language.code;
  std::set<std::string> identifiers;
  for (size_t at = 0, next = 0; at < code.size(); at = next) {
    const char before = at > 0 ? code[at - 1] : ' ';
    next = at + 1;
    if (code.substr(at).starts_with(language.comment)) {
      next = code.find('\n', at);
    } else if (code[at] == '@' || (code[at] == '\'' && before != '.')) {  // MATLAB's .' transposes.
      next = std::min(code.find(code[at], next), code.size()) + 1;
    } else if (is_in_identifier(code[at])) {
      next = std::find_if_not(code.begin() + at, code.end(), is_in_identifier) - code.begin();
      if (before != '.') {
        identifiers.emplace(code.substr(at, next - at));
      }
    }
  }
  return identifiers;
}

}  // namespace

std::string function_name(const std::string& requested, const Language& language) {
  constexpr size_t longest = 50;  // With any suffix, it is within the 63 of Fortran and MATLAB.
  std::string name = requested.empty() || !is_letter(requested.front()) ? "net_" : "";
  for (const char byte : requested) {
    if (is_in_identifier(byte) || !name.ends_with('_')) {
      name += is_in_identifier(byte) ? byte : '_';
    }
  }
  name.resize(std::min(name.size(), longest));

  const std::set<std::string> identifiers = identifiers_in(language);
  const std::string spelling = language.ignores_case ? lower_case(name) : name;
  bool is_taken = language.reserved.find(' ' + spelling + ' ') != std::string_view::npos;
  for (const char* suffix : {"", "_category", "_class", "_inputs", "_outputs"}) {
    is_taken = is_taken || identifiers.contains(spelling + suffix);
  }
  return is_taken ? name + "_net" : name;
}

}  // namespace mlptrain::exporting
