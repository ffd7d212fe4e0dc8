#pragma once

#include <filesystem>
#include <string>
#include "report/run.hpp"

namespace mlptrain::reporting {

inline constexpr const char* diagnostics_name = "diagnostics.json";

std::string encode_diagnostics(const Diagnostics& diagnostics);

/// Adds the curves of the folder's metrics.csv to these values.
Run make_run(const std::filesystem::path& folder, const Record& record,
             const std::optional<Summary>& summary, Diagnostics diagnostics);

/// The run may still be going on. Throws an `InputError` if this is no run, or a file is damaged.
Run read_run(const std::filesystem::path& folder);

}  // namespace mlptrain::reporting
