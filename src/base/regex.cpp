#include "base/regex.hpp"

#include <regex>

namespace mlptrain {

struct Regex::Compiled {
  std::regex regex;
};

Regex::Regex(const std::string& expression)
    : compiled_(std::make_shared<const Compiled>(Compiled{std::regex(expression)})) {}

bool Regex::matches_all_of(std::string_view text) const {
  return std::regex_match(text.data(), text.data() + text.size(), compiled_->regex);
}

Regex::Match Regex::match_start(std::string_view text) const {
  std::cmatch found;
  std::regex_search(text.data(), text.data() + text.size(), found, compiled_->regex,
                    std::regex_constants::match_continuous);
  return {found.begin(), found.end()};
}

std::vector<Regex::Match> Regex::find_all(std::string_view text) const {
  std::vector<Match> matches;
  for (std::cregex_iterator found(text.data(), text.data() + text.size(), compiled_->regex), end;
       found != end; ++found) {
    matches.emplace_back(found->begin(), found->end());
  }
  return matches;
}

std::string Regex::remove_from(std::string_view text) const {
  std::string rest;
  std::regex_replace(std::back_inserter(rest), text.data(), text.data() + text.size(),
                     compiled_->regex, "");
  return rest;
}

}  // namespace mlptrain
