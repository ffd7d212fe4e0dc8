#include <fmt/format.h>
#include <netcdf.h>
#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include "data/grid.hpp"
#include "formats/files.hpp"
#include "formats/netcdf/conventions.hpp"
#include "formats/netcdf/netcdf.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

using NetcdfName = std::array<char, NC_MAX_NAME + 1>;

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
    for (StoredArray& array : arrays) {
      array.is_auxiliary = array.is_auxiliary || bounds_.contains(array.name);
    }
    describe(std::move(arrays), options);
    warn_of_unread(*this, left_out_, "numbers");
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

  File file_;
  std::vector<std::pair<NetcdfVariable, Packing>> variables_;
  std::set<std::string> bounds_;  // the variables that hold the edges of a coordinate's cells
  std::vector<std::string> left_out_;
  double least_bytes_ = 32;  // of a classic file, which starts with this much for its three lists
};

}  // namespace

std::unique_ptr<Source> open_netcdf(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<Netcdf>(path, options);
}

}  // namespace mlptrain
