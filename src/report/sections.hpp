#pragma once

#include <span>

#include "report/markup.hpp"
#include "report/run.hpp"

/// The parts of a page. Each is empty where there is nothing to show.
namespace mlptrain::reporting {

Markup overview_section(const Run& run);
Markup warnings_section(std::span<const Run> runs);
Markup time_section(std::span<const Run> runs);
Markup settings_section(const char* heading, const SettingTexts& settings);

/// A row for each member of a job, or for each of several runs: the keys that differ, and scores.
Markup members_section(const Run& run);
Markup comparison_section(std::span<const TrialResult> trials);

/// What `tune`'s answer is made of.
Markup blend_section(const Run& run);
/// Which keys mattered in a search, and how its error fell with time.
Markup search_sections(const Run& run);

Markup curves_section(const Run& run);
Markup curves_section(std::span<const TrialResult> trials);

/// A table of each output's errors, and one of the worst rows.
Markup errors_section(const Run& run);
/// Those that the data's file gives.
Markup units_section(const Run& run);
/// How each output moves with the inputs that matter most to it.
Markup inputs_section(const Run& run);

/// Predicted against actual with the residuals, or the confusion matrix.
Markup fit_section(const Run& run);

}  // namespace mlptrain::reporting
