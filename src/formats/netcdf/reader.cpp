#include <fmt/format.h>
#include <netcdf.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include "base/text.hpp"
#include "data/grid.hpp"
#include "formats/files.hpp"
#include "formats/netcdf/netcdf.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

using NetcdfName = std::array<char, NC_MAX_NAME + 1>;

struct NetcdfVariable {
  int group;
  int id;
  std::vector<double> gaps;  // the stored values that stand for none
  double wrap = 0;           // what a negative value lacks, in an unsigned type
  double scale = 1;
  double offset = 0;
  std::vector<double> valid{-HUGE_VAL, HUGE_VAL};
};

std::vector<double> numeric_attribute(const NetcdfVariable& variable, const char* name) {
  size_t length = 0;
  std::vector<double> values(
      nc_inq_attlen(variable.group, variable.id, name, &length) == NC_NOERR ? length : 0);
  const bool is_read = !values.empty() && nc_get_att_double(variable.group, variable.id, name,
                                                            values.data()) == NC_NOERR;
  return is_read ? values : std::vector<double>();
}

// What the library gives for a value that was never written. Bytes have none.
double default_fill(nc_type type) {
  const std::map<nc_type, double> fills{{NC_DOUBLE, NC_FILL_DOUBLE},
                                        {NC_FLOAT, NC_FILL_FLOAT},
                                        {NC_INT, NC_FILL_INT},
                                        {NC_SHORT, NC_FILL_SHORT}};
  return fills.contains(type) ? fills.at(type) : NAN;
}

NetcdfVariable with_conventions(int group, int id, nc_type type, size_t size) {
  NetcdfVariable variable{group, id, {}};
  variable.gaps = numeric_attribute(variable, "_FillValue");
  variable.gaps.resize(1, default_fill(type));
  for (const double value : numeric_attribute(variable, "missing_value")) {
    variable.gaps.push_back(type == NC_FLOAT && std::abs(value) < 3e38 ? static_cast<float>(value)
                                                                       : value);
  }
  for (const auto& [name, field] :
       {std::pair("scale_factor", &variable.scale), {"add_offset", &variable.offset}}) {
    const std::vector<double> values = numeric_attribute(variable, name);
    *field = values.empty() ? *field : values[0];
  }
  // By the conventions, it has the variable's own type, and applies before unpacking.
  nc_type range_type = 0;
  nc_inq_atttype(group, id, "valid_range", &range_type);
  if (const std::vector<double> range = numeric_attribute(variable, "valid_range");
      range.size() == 2 && range[0] < range[1] &&
      (range_type == type || (variable.scale == 1 && variable.offset == 0))) {
    variable.valid = range;
  }
  size_t length = 0;
  if (nc_inq_attlen(group, id, "_Unsigned", &length) == NC_NOERR && length == std::strlen("true")) {
    variable.wrap = std::exp2(8 * size);
  }
  return variable;
}

class Netcdf final : public GridSource {
 public:
  Netcdf(const std::filesystem::path& path, const ReadOptions& options) : GridSource(shown(path)) {
    // An absolute path is never taken for a URL.
    check(nc_open(std::filesystem::canonical(path).c_str(), NC_NOWRITE, &file_.id));
    std::vector<StoredArray> arrays;
    add_group(file_.id, "", arrays);
    int version = 0;
    check(nc_inq_format(file_.id, &version));
    const bool is_classic = version != NC_FORMAT_NETCDF4 && version != NC_FORMAT_NETCDF4_CLASSIC;
    // The library gives zeros for what a classic file lacks.
    if (is_classic && least_bytes_ > static_cast<double>(std::filesystem::file_size(path))) {
      throw InputError(name_, "it ends before the data that its header promises",
                       "Copy the file again.");
    }
    describe(std::move(arrays), options);
  }

  [[nodiscard]] std::string format() const override { return "NetCDF"; }
  [[nodiscard]] bool can_seek() const override { return true; }

 private:
  struct File {
    File() = default;
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() { nc_close(id); }
    int id = -1;
  };

  void check(int status) const {
    if (status != NC_NOERR) {
      throw InputError(name_, fmt::format("it cannot be read ({})", nc_strerror(status)),
                       "If it is the right file, it is damaged or incomplete: copy it again.");
    }
  }

  // Each entry of a classic header has a padded name, and this many numbers of four bytes or more.
  void count_entry(const char* name, size_t numbers, double bytes = 0) {
    least_bytes_ += static_cast<double>(round_up(std::strlen(name), 4) + 4 * numbers) + bytes;
  }

  void count_attributes(int group, int id) {
    NetcdfName name{};
    for (int i = 0; nc_inq_attname(group, id, i, name.data()) == NC_NOERR; ++i) {
      nc_type type = 0;
      size_t length = 0;
      size_t size = 0;
      nc_inq_att(group, id, name.data(), &type, &length);
      nc_inq_type(group, type, nullptr, &size);
      count_entry(name.data(), 3, static_cast<double>(round_up(length * size, 4)));
    }
  }

  void add_group(int group, const std::string& prefix, std::vector<StoredArray>& arrays) {
    NetcdfName name{};
    count_attributes(group, NC_GLOBAL);
    for (int dim = 0; prefix.empty() && nc_inq_dimname(group, dim, name.data()) == NC_NOERR;
         ++dim) {
      count_entry(name.data(), 2);
    }
    int count = 0;
    check(nc_inq_nvars(group, &count));
    for (int id = 0; id < count; ++id) {
      add_variable(group, id, prefix, arrays);
    }
    check(nc_inq_grps(group, &count, nullptr));
    std::vector<int> groups(count);
    check(nc_inq_grps(group, &count, groups.data()));
    for (const int inner : groups) {
      check(nc_inq_grpname(inner, name.data()));
      add_group(inner, prefix + name.data() + '/', arrays);
    }
  }

  void add_variable(int group, int id, const std::string& prefix,
                    std::vector<StoredArray>& arrays) {
    NetcdfName name{};
    nc_type type = 0;
    int rank = 0;
    size_t size = 0;
    check(nc_inq_var(group, id, name.data(), &type, &rank, nullptr, nullptr));
    check(nc_inq_type(group, type, nullptr, &size));
    std::vector<int> dims(rank);
    check(nc_inq_vardimid(group, id, dims.data()));
    StoredArray array{prefix + name.data(), {}, type == NC_FLOAT};
    auto bytes = static_cast<double>(size);
    for (const int dim : dims) {
      NetcdfName axis{};
      check(nc_inq_dim(group, dim, axis.data(), &array.shape.emplace_back()));
      array.axes.emplace_back(axis.data());
      bytes *= static_cast<double>(array.shape.back());
    }
    count_entry(name.data(), 7 + dims.size(), bytes);
    count_attributes(group, id);
    if (rank > 0 && type != NC_CHAR && type < NC_STRING) {
      array.is_aside = rank == 1 && array.axes[0] == name.data();  // A coordinate.
      arrays.push_back(std::move(array));
      variables_.push_back(with_conventions(group, id, type, size));
    }
  }

  void load(size_t array, const Box& box, double* values) override {
    const NetcdfVariable& variable = variables_[array];
    std::vector<size_t> starts;
    std::vector<size_t> counts;
    size_t count = 1;
    for (const Range range : box) {
      starts.push_back(range.begin);
      counts.push_back(range.size());
      count *= range.size();
    }
    check(nc_get_vara_double(variable.group, variable.id, starts.data(), counts.data(), values));
    for (double& value : std::span(values, count)) {
      const bool is_gap =
          value < variable.valid[0] || value > variable.valid[1] ||
          std::find(variable.gaps.begin(), variable.gaps.end(), value) != variable.gaps.end();
      value = is_gap
                  ? NAN
                  : (value < 0 ? value + variable.wrap : value) * variable.scale + variable.offset;
    }
  }

  File file_;
  std::vector<NetcdfVariable> variables_;
  double least_bytes_ = 32;  // of a classic file, which starts with this much for its three lists
};

}  // namespace

std::unique_ptr<Source> open_netcdf(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<Netcdf>(path, options);
}

}  // namespace mlptrain
