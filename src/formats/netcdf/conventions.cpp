#include "formats/netcdf/conventions.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "base/text.hpp"

namespace mlptrain {
namespace {

std::vector<double> numeric_attribute(NetcdfVariable variable, const char* name) {
  size_t length = 0;
  std::vector<double> values(
      nc_inq_attlen(variable.group, variable.id, name, &length) == NC_NOERR ? length : 0);
  const bool is_read = !values.empty() && nc_get_att_double(variable.group, variable.id, name,
                                                            values.data()) == NC_NOERR;
  return is_read ? values : std::vector<double>();
}

double first_or(const std::vector<double>& values, double otherwise) {
  return values.empty() ? otherwise : values.front();
}

// What the library gives for a value that was never written. Bytes have none.
double default_fill(nc_type type) {
  const std::map<nc_type, double> fills{{NC_DOUBLE, NC_FILL_DOUBLE},
                                        {NC_FLOAT, NC_FILL_FLOAT},
                                        {NC_INT, NC_FILL_INT},
                                        {NC_UINT, NC_FILL_UINT},
                                        {NC_SHORT, NC_FILL_SHORT},
                                        {NC_USHORT, NC_FILL_USHORT},
                                        {NC_INT64, static_cast<double>(NC_FILL_INT64)},
                                        {NC_UINT64, static_cast<double>(NC_FILL_UINT64)}};
  return fills.contains(type) ? fills.at(type) : NAN;
}

}  // namespace

std::string text_attribute(NetcdfVariable variable, const char* name) {
  size_t length = 0;
  std::string text(
      nc_inq_attlen(variable.group, variable.id, name, &length) == NC_NOERR ? length : 0, '\0');
  const bool is_read =
      !text.empty() && nc_get_att_text(variable.group, variable.id, name, text.data()) == NC_NOERR;
  return is_read ? text.substr(0, text.find('\0')) : "";
}

Packing::Packing(NetcdfVariable variable, nc_type type, size_t type_size)
    : gaps_{first_or(numeric_attribute(variable, "_FillValue"), default_fill(type))},
      wrap_(lower_case(text_attribute(variable, "_Unsigned")) == "true" ? std::exp2(8 * type_size)
                                                                        : 0),
      scale_(first_or(numeric_attribute(variable, "scale_factor"), 1)),
      offset_(first_or(numeric_attribute(variable, "add_offset"), 0)) {
  // Many files give a float variable attributes in double, which its values would never equal.
  const auto as_stored = [&](double value) -> double {
    return type == NC_FLOAT && std::abs(value) <= std::numeric_limits<float>::max()
               ? static_cast<float>(value)
               : value;
  };
  for (const double value : numeric_attribute(variable, "missing_value")) {
    gaps_.push_back(as_stored(value));
  }
  // Limits apply before unpacking. Those of another type may be in either units, so they are
  // unused.
  const auto limits = [&](const char* name) {
    nc_type own_type = 0;
    nc_inq_atttype(variable.group, variable.id, name, &own_type);
    const bool applies = own_type == type || (scale_ == 1 && offset_ == 0);
    return applies ? numeric_attribute(variable, name) : std::vector<double>();
  };
  std::vector<double> range = limits("valid_range");
  if (range.size() != 2) {
    range = {first_or(limits("valid_min"), least_), first_or(limits("valid_max"), most_)};
  }
  if (as_unsigned(range[0]) < as_unsigned(range[1])) {
    least_ = as_unsigned(as_stored(range[0]));
    most_ = as_unsigned(as_stored(range[1]));
  }
}

void Packing::unpack(std::span<double> values) const {
  for (double& value : values) {
    const double number = as_unsigned(value);
    const bool is_gap = number < least_ || number > most_ ||
                        std::find(gaps_.begin(), gaps_.end(), value) != gaps_.end();
    value = is_gap ? NAN : number * scale_ + offset_;
  }
}

}  // namespace mlptrain
