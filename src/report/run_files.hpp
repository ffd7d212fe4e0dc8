#pragma once

#include <filesystem>
#include <string>
#include "report/run.hpp"

namespace mlptrain::reporting {

inline constexpr const char* diagnostics_name = "diagnostics.json";

std::string encode_diagnostics(const Diagnostics& diagnostics);

/// The run may still be going on. Throws an `InputError` if this is no run, or a file is damaged.
Run read_run(const std::filesystem::path& folder);

}  // namespace mlptrain::reporting
