#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/range.hpp"

namespace mlptrain {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// The user's text in quotes, made safe for a one-line message: short, and with no control codes.
std::string quote(std::string_view text);
/// "'a', 'b', 'c' and 20 more".
std::string quote_list(std::span<const std::string> texts);
/// "Did you mean 'x'? " if one of the candidates is close to `word`, else nothing.
std::string suggestion(std::string_view word, std::span<const std::string> candidates);

/// "50,000".
std::string with_commas(size_t number);
/// "1 rank", "10,000 ranks".
std::string count_of(size_t count, std::string_view noun);
/// "0.0123%", "2410%".
std::string format_share(double share);
/// "3.2 GB".
std::string format_bytes(double bytes);
/// "41 us", "2.5 s", "3 h 20 min".
std::string format_seconds(double seconds);

}  // namespace mlptrain
