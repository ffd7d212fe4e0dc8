#pragma once

#include <filesystem>
#include <string>
#include "model/blend.hpp"

namespace mlptrain {

/// Writes the model for another language, in the format that the path's extension names. Returns
/// the name of the function in a source file, and else nothing. docs/export.md has the interfaces.
std::string export_model(const Blend& blend, const std::filesystem::path& path);

}  // namespace mlptrain
