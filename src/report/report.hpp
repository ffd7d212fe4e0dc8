#pragma once

#include <filesystem>
#include <map>
#include <span>
#include "model/blend.hpp"
#include "store/record.hpp"
#include "store/summary.hpp"

namespace mlptrain {

inline constexpr const char* report_name = "report.html";

/// How many rows of this width are enough for a report, within 64 MB.
constexpr size_t report_rows(size_t width) {
  return std::clamp<size_t>((1 << 24) / width, 16, 2000);
}

/// How many training rows of this width are searched for near copies of the validation rows.
constexpr size_t compared_rows(size_t width) {
  return std::clamp<size_t>(200'000 / width, report_rows(width) / 2, 20'000);
}

/// A warning, in a sentence that may follow "warning: ".
struct Finding {
  std::string heading;
  std::string text;
};
inline constexpr const char* little_was_learnt = "Little was learnt";

/// A run's model, and some of its rows.
struct ReportSubject {
  const Model& model;  ///< One fold's.
  const Blend& whole;
  /// As that network sees them: scaled and projected inputs, and then scaled targets or the class
  /// index. There may be none.
  Rows rows;
  bool are_validation = false;  ///< Else the network was trained on them.
  Rows training_rows;
  const RowSample& raw_rows;
  const std::vector<Finding>& findings;
  const std::map<std::string, std::string>& units;
};

/// At the end of a start: keeps how the model does on its rows in the folder's diagnostics.json,
/// and writes its report.html. There is no subject if the run failed.
void report_run(const std::filesystem::path& folder, const Record& record, const Summary& summary,
                const ReportSubject* subject);

/// The page for one run, or for several compared, from the files in their folders alone.
void write_report(std::span<const std::filesystem::path> folders,
                  const std::filesystem::path& output);

}  // namespace mlptrain
