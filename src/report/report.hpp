#pragma once

#include <filesystem>
#include <span>
#include "model/model.hpp"

namespace mlptrain {

inline constexpr const char* report_name = "report.html";

/// Some of a run's rows as its network sees them: scaled and projected inputs, and then scaled
/// targets or the class index. 2,000, evenly spaced, are enough, and there may be none.
struct ReportRows {
  Rows rows;
  bool are_validation = false;  ///< Else the network was trained on them.
};

/// Once a run's summary.json is written: keeps how the model does on these rows in the folder's
/// diagnostics.json, and writes its report.html. `model` is null if the run failed.
void report_run(const std::filesystem::path& folder, const Model* model, ReportRows sample);

/// The page for one run, or for several compared, from the files in their folders alone.
void write_report(std::span<const std::filesystem::path> folders,
                  const std::filesystem::path& output);

}  // namespace mlptrain
