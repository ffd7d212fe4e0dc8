#pragma once

#include <string>

namespace mlptrain::exporting {

/// The properties of a target language that the shared code of source exports needs.
struct Language {
  std::string_view comment;
  size_t first_index;
  bool ignores_case;
  bool has_public_fields;
  /// What no exported function may be called, each between spaces. Callers depend on the name that
  /// they get, so a template's new identifiers never join these lists: they give way instead.
  std::string_view keywords;
  std::string_view identifiers;
  /// Words of the language that a function may share, and that stay as they are in a template.
  std::string_view unreserved;
  std::string_view for_logarithms;  ///< Functions that only a model with a transform calls.
};

extern const Language c_language;
extern const Language fortran_language;
extern const Language matlab_language;

/// `requested` as an identifier that means nothing else in the language.
std::string function_name(const std::string& requested, const Language& language,
                          bool has_logarithms);

/// The template, with `_` after each identifier that the function or its companions would clash
/// with.
std::string make_way_for(const std::string& function, std::string_view code,
                         const Language& language);

}  // namespace mlptrain::exporting
