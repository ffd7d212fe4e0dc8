#pragma once

#include <optional>
#include <string_view>

namespace mlptrain {

/// MAT version 4 has no signature, but is only a series of variables. This is how many bytes the
/// one takes that starts here, or nothing if none does.
std::optional<double> mat4_variable_size(std::string_view bytes);

}  // namespace mlptrain
