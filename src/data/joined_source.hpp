#pragma once

#include "data/source.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

/// Sources that hold different fields of the same rows, as one. A field that several have is the
/// first one's, and the others must agree with it row by row.
std::unique_ptr<Source> join_columns(std::vector<std::unique_ptr<Source>> sources);

/// Whether two files' values of one variable agree, where one may be a rounded copy.
bool is_same_value(double one, double other, bool has_float32);

/// The remedy for files whose shared variable differs.
inline constexpr const char* remedy_for_unlike_files =
    "Files that are joined by columns must have the same rows in the same order. Rename a variable "
    R"(that only shares its name or, for files with different rows, set data.combine = "rows".)";

}  // namespace mlptrain
