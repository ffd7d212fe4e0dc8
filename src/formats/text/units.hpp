#pragma once

#include <span>
#include <string>
#include <string_view>

namespace mlptrain {

/// Such as "[s]", "(m/s)" or "{N}".
bool is_bracketed(std::string_view text);

/// Whether a line's cells are the units of a table of this width, rather than its names.
bool are_units(std::span<const std::string> cells, std::size_t width);

}  // namespace mlptrain
