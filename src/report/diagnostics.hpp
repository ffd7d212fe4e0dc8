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
  bool spans_decades = false;     ///< The residuals are then in percent of the actual values.
};

/// The mean of an output, as one input goes through its range.
struct Dependence {
  std::string input;
  double importance = 0;
  bool spans_decades = false;
  std::vector<double> inputs;  ///< None for a text input, or if there was no time for it.
  std::vector<double> outputs;
};

struct OutputDependences {
  std::string name;
  bool spans_decades = false;
  std::vector<Dependence> leaders;  ///< On the inputs that matter most to it.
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

  std::vector<OutputDependences> dependences;  ///< None if the model is too large for them.
  double near_copies = 0;  ///< The share of validation rows that have one among the training rows.
  std::vector<Finding> findings;
  std::map<std::string, std::string> units;  ///< By column.
};

Diagnostics diagnose(const ReportSubject& subject);

std::vector<OutputDependences> find_dependences(const Blend& blend, const RowSample& sample);
/// The rows start with this many inputs.
double share_with_near_copies(Rows validation, Rows training, size_t inputs);

}  // namespace mlptrain::reporting
