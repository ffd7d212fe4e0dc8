#pragma once

#include <string>
#include <string_view>

namespace mlptrain::exporting {

/// What the code that all source exports share must know of each language.
struct Language {
  std::string_view code;  ///< Its template.
  std::string_view comment;
  size_t first_index;
  bool ignores_case;
  std::string_view reserved;  ///< Names that the template lacks, with a space around each.
};

/// `wish` as an identifier that means nothing else in the language or its template.
std::string function_name(const std::string& wish, const Language& language);

}  // namespace mlptrain::exporting
