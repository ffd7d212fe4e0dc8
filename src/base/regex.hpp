#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace mlptrain {

/// A regular expression. `<regex>` takes seconds to compile, so only this class includes it.
class Regex {
 public:
  /// All that matched, and then each group. There is none if nothing matched.
  using Match = std::vector<std::string>;

  explicit Regex(const std::string& expression);

  [[nodiscard]] bool matches_all_of(std::string_view text) const;
  [[nodiscard]] Match match_start(std::string_view text) const;
  [[nodiscard]] std::vector<Match> find_all(std::string_view text) const;
  [[nodiscard]] std::string remove_from(std::string_view text) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace mlptrain
