#pragma once

#include <string>
#include <string_view>

namespace mlptrain::exporting {

/// The properties of a target language that the shared code of source exports needs.
struct Language {
  std::string_view code;  ///< Its template.
  std::string_view comment;
  size_t first_index;
  bool ignores_case;
  std::string_view reserved;  ///< Keywords absent from `code`, each between spaces.
};

/// `requested` as an identifier that means nothing else in the language or its template.
std::string function_name(const std::string& requested, const Language& language);

}  // namespace mlptrain::exporting
