#include "export/names.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace mlptrain::exporting {
namespace {

bool is_letter(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

bool is_in_identifier(char byte) {
  return is_letter(byte) || (byte >= '0' && byte <= '9') || byte == '_';
}

}  // namespace

// The keywords up to C23, and the macros and types of the headers that the template includes.
const Language c_language{
    .comment = "//",
    .first_index = 0,
    .ignores_case = false,
    .has_public_fields = false,
    .keywords =
        " alignas alignof asm auto bool break case constexpr continue default do extern false goto"
        " inline long nullptr register restrict short signed sizeof static_assert switch"
        " thread_local true typedef typeof typeof_unqual union unsigned volatile while"
        " main linux unix alloca double_t float_t locale_t ptrdiff_t size_t wchar_t offsetof"
        " fpclassify isfinite isgreater isless isnormal isunordered signbit"
        " HUGE_VAL INFINITY M_E M_PI FP_FAST_FMAF GCC define defined endif ifdef pragma "
        "pop_options push_options ",
    .identifiers =
        " COLUMNS Column FEATURES INPUTS LAYERS MEMBERS NAN NULL OUTPUTS PARAMETERS UNITS WIDEST"
        " activate add_derivatives backward below c category centre_of centres char column"
        " column_words columns component_of components const derivative double earlier else enum"
        " erfc exp fabs feature features fill float fmax for forward gate gradient i if include"
        " input int is_complete isnan jacobian labels largest layer math member o offset output"
        " output_offsets output_scales outputs parameters parameters_of prepare return row scale"
        " slope slopes source sqrt static stddef strcmp string struct sum sums tanh total unit "
        "value"
        " values void weights width widths word x y ",
    .unreserved = " elif h "};

// Fortran reserves no names, but the template's statements and intrinsics cannot give way.
const Language fortran_language{
    .comment = "!",
    .first_index = 1,
    .ignores_case = true,
    .has_public_fields = false,
    .keywords = " associate default dimension exit max min size ",
    .identifiers =
        " abs activate activated add_derivatives answer any at backward below call case categories"
        " category centre character column columns components contains cycle derivative do"
        " dot_product elemental encoded end erfc evaluate_sample exp features fills forward "
        "function"
        " gate gradient i ieee_arithmetic ieee_is_nan ieee_quiet_nan ieee_value if implicit in "
        "inout"
        " input inputs integer intent interface intrinsic iso_fortran_env jacobian later layer"
        " layers longest_text maxval member members merge module none o offsets only optional out"
        " output output_offsets output_scales outputs parameter parameter_count parameters prepare"
        " prepared present private procedure public pure real real32 real64 recursive result return"
        " row scales select slope slopes sources sqrt subroutine sum sums tanh text then total use"
        " values widest width widths word word_of_column x y ",
    .unreserved = " and data not or ",
    .for_logarithms = " asinh hypot log logical sinh spread "};

const Language matlab_language{
    .comment = "%",
    .first_index = 1,
    .ignores_case = false,
    .has_public_fields = true,
    .keywords =
        " break catch classdef continue do end_try_catch end_unwind_protect endfor endfunction "
        "endif"
        " endparfor endswitch endwhile global parfor spmd try until unwind_protect"
        " unwind_protect_cleanup while char hypot isfield length reshape single ",
    .identifiers =
        " J NaN activate activation answer any as_numbers backward below by_column case cell "
        "cellfun"
        " class column cumsum derivative double else elseif end erfc error evaluate exp features"
        " find for forward full function gate given if incomplete inputs is_matrix isa iscell "
        "ischar"
        " isempty islogical ismatrix isnan isnumeric isreal isscalar keep_slopes last layer layers"
        " marks mat2str max member members nargin nargout numel numeric numeric_columns"
        " numeric_inputs otherwise output outputs params permute persistent pi prepare repmat "
        "return"
        " round row size slope slopes sqrt stored_parameters strcmp sum sums switch tanh value"
        " values words x y zeros ",
    .unreserved = "",
    .for_logarithms = " abs asinh false log ones sinh "};

std::string function_name(const std::string& requested, const Language& language,
                          bool has_logarithms) {
  constexpr size_t longest = 50;  // With any suffix, it is within the 63 of Fortran and MATLAB.
  std::string name = requested.empty() || !is_letter(requested.front()) ? "net_" : "";
  for (const char byte : requested) {
    if (is_in_identifier(byte) || !name.ends_with('_')) {
      name += is_in_identifier(byte) ? byte : '_';
    }
  }
  name.resize(std::min(name.size(), longest));

  const std::string word = ' ' + (language.ignores_case ? lower_case(name) : name) + ' ';
  const bool is_taken =
      language.keywords.find(word) != std::string_view::npos ||
      language.identifiers.find(word) != std::string_view::npos ||
      (has_logarithms && language.for_logarithms.find(word) != std::string_view::npos);
  return is_taken ? name + "_net" : name;
}

std::string make_way_for(const std::string& function, std::string_view code,
                         const Language& language) {
  constexpr std::array suffixes{"",        "_batch",  "_category", "_class",
                                "_inputs", "_module", "_outputs"};
  const std::string name = language.ignores_case ? lower_case(function) : function;
  std::string result;
  for (size_t at = 0, next = 0; at < code.size(); at = next) {
    const char before = at > 0 ? code[at - 1] : ' ';
    next = at + 1;
    if (code.substr(at).starts_with(language.comment)) {
      next = code.find('\n', at);
    } else if (code[at] == '@' || code[at] == '"' ||
               (code[at] == '\'' && before != '.')) {  // MATLAB's .' transposes.
      next = std::min(code.find(code[at], next), code.size()) + 1;
    } else if (is_in_identifier(code[at])) {
      next = std::find_if_not(code.begin() + at, code.end(), is_in_identifier) - code.begin();
    }
    const std::string_view token = code.substr(at, next - at);
    const bool clashes =
        token.starts_with(name) && std::ranges::count(suffixes, token.substr(name.size())) > 0 &&
        language.unreserved.find(' ' + std::string(token) + ' ') == std::string_view::npos;
    result += token;
    result += clashes && !(language.has_public_fields && before == '.') ? "_" : "";
  }
  return result;
}

}  // namespace mlptrain::exporting
