#pragma once

#include <string>
#include <vector>
#include "report/report.hpp"

namespace mlptrain::reporting {

/// How one output of a regression does, in the user's units.
struct TargetFit {
  std::string name;
  double rmse = 0;
  std::vector<double> actual;  ///< A subsample of the rows, for scatter plots.
  std::vector<double> predicted;
  double largest_residual = 0;
  std::vector<size_t> histogram;  ///< Of all rows' residuals, from minus the largest to plus it.
};

/// What a report shows of a model and its data, small enough to keep with the run.
struct Diagnostics {
  std::vector<size_t> widths;
  size_t rows = 0;
  bool are_validation = false;

  std::vector<TargetFit> targets;  ///< The few outputs with the largest squared error.

  /// All labels or, if there are many, the most confused ones and one entry for the rest.
  std::vector<std::string> classes;
  std::vector<size_t> confusion;  ///< `[actual][predicted]`

  /// For each hidden layer, the units that pass no gradient on any of the rows.
  std::vector<size_t> dead_units;
};

Diagnostics diagnose(const Model& model, ReportRows sample);

}  // namespace mlptrain::reporting
