#pragma once

#include <filesystem>
#include <span>
#include "store/record.hpp"
#include "store/summary.hpp"

namespace mlptrain {

inline constexpr const char* report_name = "report.html";
/// How many rows are enough for a report.
inline constexpr size_t report_rows = 2000;

/// Some of a run's rows as its network sees them: scaled and projected inputs, and then scaled
/// targets or the class index. There may be none.
struct ReportRows {
  Rows rows;
  bool are_validation = false;  ///< Else the network was trained on them.
};

/// At the end of a start: keeps how the model does on these rows in the folder's diagnostics.json,
/// and writes its report.html. There is no model if the run failed.
void report_run(const std::filesystem::path& folder, const Record& record, const Summary& summary,
                const std::optional<Model>& model, ReportRows sample);

/// The page for one run, or for several compared, from the files in their folders alone.
void write_report(std::span<const std::filesystem::path> folders,
                  const std::filesystem::path& output);

}  // namespace mlptrain
