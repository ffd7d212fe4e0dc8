#pragma once

#include <span>
#include <vector>

#include "formats/netcdf/handles.hpp"

/// What a coordinate says beyond its numbers. Joined files must agree on that too.
namespace mlptrain {

/// A list of strings, or the rows of a matrix of characters. Empty if it is too large to compare.
std::vector<std::string> read_labels(NetcdfVariable variable, std::span<const size_t> shape);

/// Units such as "hours since 2020-01-01", with their calendar, by the CF conventions.
class TimeScale {
 public:
  explicit TimeScale(NetcdfVariable variable);

  /// Spelling does not count, and nor does a variable that is no time.
  [[nodiscard]] bool differs_from(const TimeScale& other) const;
  [[nodiscard]] std::string description() const;

 private:
  std::string units_;
  std::string calendar_;
};

}  // namespace mlptrain
