#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mlptrain {

/// Each member's name, with its bytes if the name ends in `suffix`. Failures are `InputError`s.
std::vector<std::pair<std::string, std::string>> unzip(const std::string& file,
                                                       std::string_view bytes,
                                                       std::string_view suffix);

}  // namespace mlptrain
