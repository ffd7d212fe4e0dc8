#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>
#include <map>
#include <set>
#include "base/text.hpp"
#include "data/grid.hpp"
#include "data/joined_source.hpp"
#include "formats/files.hpp"
#include "formats/netcdf/coordinates.hpp"
#include "formats/netcdf/handles.hpp"
#include "formats/readers.hpp"
#include "mlptrain/error.hpp"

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

// How a variable's stored numbers stand for values and gaps, by the CF conventions.
class Packing {
 public:
  Packing(NetcdfVariable variable, nc_type type, size_t type_size)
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

  // In place. A gap becomes NaN.
  void unpack(std::span<double> values) const {
    for (double& value : values) {
      const double number = as_unsigned(value);
      const bool is_gap =
          number < least_ || number > most_ || std::ranges::find(gaps_, value) != gaps_.end();
      value = is_gap ? NAN : number * scale_ + offset_;
    }
  }

 private:
  [[nodiscard]] double as_unsigned(double value) const { return value < 0 ? value + wrap_ : value; }

  std::vector<double> gaps_;
  double wrap_ = 0;  // what a negative number lacks, in an unsigned type
  double scale_ = 1;
  double offset_ = 0;
  double least_ = -HUGE_VAL;
  double most_ = HUGE_VAL;
};

class Netcdf final : public GridSource {
 public:
  Netcdf(std::span<const std::filesystem::path> paths, const ReadOptions& options)
      : GridSource(""), is_joined_(paths.size() > 1) {
    std::vector<StoredArray> arrays;
    std::string earlier;
    for (const std::filesystem::path& path : paths) {
      name_ = shown(path);
      const size_t first = arrays.size();
      add_file(path, arrays);
      merge(arrays, first, earlier);
      earlier += (earlier.empty() ? "" : " + ") + name_;
    }
    name_ = earlier;
    for (StoredArray& array : arrays) {
      array.is_auxiliary = array.is_auxiliary || bounds_.contains(array.name);
    }
    describe(std::move(arrays), options);
    warn_of_unread(*this, left_out_, "numbers");
  }

  [[nodiscard]] std::string format() const override { return "NetCDF"; }
  [[nodiscard]] bool can_seek() const override { return true; }

 private:
  void add_file(const std::filesystem::path& path, std::vector<StoredArray>& arrays) {
    int& file = files_.emplace_back().id;
    // An absolute path is never taken for a URL.
    check(nc_open(std::filesystem::canonical(path).c_str(), NC_NOWRITE, &file));
    least_bytes_ = 32;
    add_group(file, "", arrays);
    int version = 0;
    check(nc_inq_format(file, &version));
    const bool is_classic = version != NC_FORMAT_NETCDF4 && version != NC_FORMAT_NETCDF4_CLASSIC;
    // The library gives zeros for what a classic file lacks.
    if (is_classic && least_bytes_ > static_cast<double>(std::filesystem::file_size(path))) {
      throw InputError(name_, "it ends before the data that its header promises",
                       "Copy the file again.");
    }
  }

  // Checks the arrays from `first` on against those of the earlier files, and removes the copies.
  void merge(std::vector<StoredArray>& arrays, size_t first, const std::string& earlier) {
    std::map<std::string, size_t> sizes;
    for (size_t i = 0; first > 0 && i < arrays.size(); ++i) {
      for (size_t axis = 0; axis < arrays[i].axes.size(); ++axis) {
        const auto& [dim, size] = *sizes.emplace(arrays[i].axes[axis], arrays[i].shape[axis]).first;
        if (i >= first && size != arrays[i].shape[axis]) {
          throw InputError(
              name_,
              fmt::format("the dimension {} is {} long, but {} in {}", quote(dim),
                          with_commas(arrays[i].shape[axis]), with_commas(size), earlier),
              remedy_for_unlike_files);
        }
      }
    }
    for (size_t copy = arrays.size(); copy-- > first;) {
      const size_t original =
          std::ranges::find(arrays, arrays[copy].name, &StoredArray::name) - arrays.begin();
      if (original < first) {
        require_equal(arrays, original, copy, earlier);
        arrays.erase(arrays.begin() + copy);
        variables_.erase(variables_.begin() + copy);
      }
    }
  }

  void require_equal(const std::vector<StoredArray>& arrays, size_t original, size_t copy,
                     const std::string& earlier) {
    const StoredArray& array = arrays[original];
    if (array.axes != arrays[copy].axes) {
      throw InputError(name_,
                       fmt::format("{} has other dimensions in {}", quote(array.name), earlier),
                       remedy_for_unlike_files);
    }
    const TimeScale own(variables_[copy].first);
    if (const TimeScale other(variables_[original].first); own.differs_from(other)) {
      throw InputError(name_,
                       fmt::format("{} counts {}, but {} in {}", quote(array.name),
                                   own.description(), other.description(), earlier),
                       "Give the files the same times, in the same units and calendar.");
    }
    const auto count = static_cast<size_t>(std::min(product_of(array.shape), 0x1p53));
    std::vector<double> wanted(std::min<size_t>(count, 1 << 16));
    std::vector<double> found(wanted.size());
    for (size_t at = 0; at < count;) {
      const Hyperslab box = leading_box({at, std::min(count, at + wanted.size())}, array.shape);
      load(original, box, wanted.data());
      load(copy, box, found.data());
      for (size_t i = 0, end = volume_of(box); i < end; ++i, ++at) {
        if (!is_same_value(wanted[i], found[i], array.is_float32 || arrays[copy].is_float32)) {
          throw InputError(name_,
                           fmt::format("value {} of {} is {}, but {} in {}", with_commas(at + 1),
                                       quote(array.name), found[i], wanted[i], earlier),
                           remedy_for_unlike_files);
        }
      }
    }
  }

  // A text is never data, but it may name the sites whose order the files must share.
  void require_same_labels(const std::string& variable, std::vector<std::string> found) {
    const auto& [file, wanted] = labels_.try_emplace(variable, name_, found).first->second;
    const auto [own, other] = std::ranges::mismatch(found, wanted);
    if (own != found.end() && other != wanted.end()) {
      throw InputError(
          name_,
          fmt::format("value {} of {} is {}, but {} in {}", with_commas(own - found.begin() + 1),
                      quote(variable), quote(*own), quote(*other), file),
          remedy_for_unlike_files);
    }
  }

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
    if (is_joined_ && ((type == NC_STRING && rank == 1) || (type == NC_CHAR && rank == 2))) {
      require_same_labels(array.name, read_labels({group, id}, array.shape));
    }
    if (rank > 0 && type != NC_CHAR && type < NC_STRING) {
      array.is_auxiliary = rank == 1 && array.axes[0] == name.data();  // A coordinate.
      arrays.push_back(std::move(array));
      const NetcdfVariable variable{group, id};
      variables_.emplace_back(variable, Packing(variable, type, size));
      bounds_.insert(prefix + text_attribute(variable, "bounds"));
    } else if (rank > (type == NC_CHAR ? 1 : 0) && array.axes[0] != name.data()) {
      left_out_.push_back(array.name);
    }
  }

  void load(size_t array, const Hyperslab& box, double* values) override {
    const auto& [variable, packing] = variables_[array];
    std::vector<size_t> starts;
    std::vector<size_t> counts;
    size_t count = 1;
    for (const Range range : box) {
      starts.push_back(range.begin);
      counts.push_back(range.size());
      count *= range.size();
    }
    check(nc_get_vara_double(variable.group, variable.id, starts.data(), counts.data(), values));
    packing.unpack({values, count});
  }

  bool is_joined_;
  std::deque<NetcdfFile> files_;
  std::vector<std::pair<NetcdfVariable, Packing>> variables_;
  std::set<std::string> bounds_;  // the variables that hold the edges of a coordinate's cells
  std::vector<std::string> left_out_;
  // Each list of texts, with the first file that has it.
  std::map<std::string, std::pair<std::string, std::vector<std::string>>> labels_;
  double least_bytes_ = 0;  // of a classic file, which starts with 32 for its three lists
};

}  // namespace

std::unique_ptr<Source> open_netcdf(std::span<const std::filesystem::path> paths,
                                    const ReadOptions& options) {
  return std::make_unique<Netcdf>(paths, options);
}

}  // namespace mlptrain
