#pragma once

#include <string>

#include "dataset/apply.hpp"
#include "model/model.hpp"
#include "model/score.hpp"

/// The two output streams, and wording that several commands share.
namespace mlptrain::cli {

/// To standard error. A failure is ignored: a full log must not end a run.
void print_message(const std::string& text);
/// To standard output. A failure is a `RunError`.
void print_result(const std::string& text);
void print_warnings(const std::vector<std::string>& warnings);

/// Lines of aligned cells.
std::string as_columns(const std::vector<std::vector<std::string>>& rows);

/// "loss 0.0123, rmse 4.5, mae 3.2, r2 0.98".
std::string describe_score(const Score& score);
/// After an empty line, a table of the outputs and then the derivatives, or of the `most` with the
/// lowest R². Nothing for a score that lists no errors.
std::string describe_errors(const Score& score, size_t most = SIZE_MAX);
/// "8-64-64-1, ReLU, 4,801 parameters".
std::string describe_network(const NetworkSpec& spec);
/// "'a', 'b' -> 'y'".
std::string describe_schema(const Schema& schema);

/// Gives the warnings, and says if columns were matched by a guess.
void tell_of_data(const Applied& applied, const Schema& schema);

}  // namespace mlptrain::cli
