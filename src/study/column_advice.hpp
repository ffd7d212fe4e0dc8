#pragma once

#include "config/config.hpp"
#include "data/survey.hpp"

/// What `init` and `tune` make of a table's columns, apart from their roles.
namespace mlptrain {

struct LogAdvice {
  std::vector<std::string> log;              ///< Positive columns that span decades.
  std::map<std::string, double> signed_log;  ///< Those that reach zero, each with a width to offer.
};

/// It reads all of the config's files once. A column that the config gives a transform is left out.
LogAdvice advise_logarithms(const Config& config);

/// The columns that are named as one column's derivative by another: `dy_dx`, `dy/dx`, `dydx` or
/// `d(y)/d(x)`. With `targets`, only theirs by the other columns count.
decltype(ColumnChoice::derivatives) find_derivative_columns(
    const Source& source, const std::vector<std::string>& targets);

/// Whether a column seems to say which rows belong together, as those of one site or one run do.
bool looks_like_groups(const FieldSurvey& column);
/// The same among the dimensions that an array's samples run over. Empty if none does.
std::string dimension_like_groups(const Field& field);

}  // namespace mlptrain
