#pragma once

#include <netcdf.h>

#include <cmath>
#include <span>
#include <string>
#include <vector>

/// What the attributes of the CF conventions say of a variable.
namespace mlptrain {

struct NetcdfVariable {
  int group;
  int id;
};

/// Empty if the variable has no such text.
std::string text_attribute(NetcdfVariable variable, const char* name);

/// How a variable's stored numbers stand for values and gaps.
class Packing {
 public:
  Packing(NetcdfVariable variable, nc_type type, size_t type_size);

  /// In place. A gap becomes NaN.
  void unpack(std::span<double> values) const;

 private:
  [[nodiscard]] double as_unsigned(double value) const { return value < 0 ? value + wrap_ : value; }

  std::vector<double> gaps_;
  double wrap_ = 0;  // what a negative number lacks, in an unsigned type
  double scale_ = 1;
  double offset_ = 0;
  double least_ = -HUGE_VAL;
  double most_ = HUGE_VAL;
};

}  // namespace mlptrain
