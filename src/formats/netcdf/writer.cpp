// Predictions as classic NetCDF, which needs no HDF5, and so no file locks.

#include <fmt/ranges.h>

#include <cerrno>
#include <cmath>
#include <deque>
#include <map>
#include <set>
#include <sstream>

#include "data/grid.hpp"
#include "formats/files.hpp"
#include "formats/netcdf/handles.hpp"
#include "formats/output_file.hpp"
#include "formats/table_writer.hpp"
#include "formats/text/lines.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// With underscores for what NetCDF forbids, and room for a number at its end.
std::string legal_name(const std::string& text) {
  std::string name = as_utf8(text);
  size_t length = std::min<size_t>(name.size(), NC_MAX_NAME - 16);
  while ((name[length] & 0xC0) == 0x80) {  // Not within a character.
    --length;
  }
  name.resize(std::max<size_t>(length, 1));
  for (size_t i = 0; i < name.size(); ++i) {
    const auto code = static_cast<unsigned char>(name[i]);
    const bool is_barred = code < ' ' || code == 0x7F || code == '/' ||
                           (code == ' ' && i + 1 == name.size()) ||
                           (i == 0 && code < 0x80 && std::isalnum(code) == 0);
    name[i] = is_barred ? '_' : name[i];
  }
  return name;
}

// The types that classic files lack become doubles.
nc_type classic_type(nc_type type) {
  return type <= NC_DOUBLE ? type : type == NC_STRING ? NC_CHAR : NC_DOUBLE;
}

class NetcdfWriter final : public TableWriter {
 public:
  NetcdfWriter(const std::filesystem::path& path, OutputTable table)
      : path_(path), target_(path), table_(std::move(table)) {
    if (table_.row_dims.empty()) {
      table_.row_dims = {{"row", NC_UNLIMITED}};
    }
    for (const Dimension& dim : table_.row_dims) {
      sizes_.push_back(dim.size != NC_UNLIMITED ? dim.size : size_t{1} << 52);
    }
    const bool is_huge = table_.row_dims[0].size != NC_UNLIMITED &&
                         8 * product_of(sizes_) * static_cast<double>(table_.columns.size()) > 4e9;
    check(nc_create(std::filesystem::absolute(target_.temporary()).c_str(),
                    is_huge ? NC_64BIT_DATA : NC_64BIT_OFFSET, &file_.id));
    check(nc_set_fill(file_.id, NC_NOFILL, nullptr));
    for (const OutputArray& array : table_.arrays) {
      define_array(array);
    }
    if (!table_.labels.empty()) {
      put_text(arrays_[0], "classes", as_utf8(fmt::to_string(fmt::join(table_.labels, "\n"))));
    }
    for (const std::filesystem::path& input : table_.coordinate_files) {
      define_coordinates(input);
    }
    for (size_t i = 0; !auxiliaries_.empty() && i < arrays_.size(); ++i) {
      put_text(arrays_[i], "coordinates", fmt::to_string(fmt::join(auxiliaries_, " ")));
    }
    check(nc_enddef(file_.id));
    for (const std::function<void()>& copy : copies_) {
      copy();
    }
    inputs_.clear();
  }

  void write(Block block) override {
    for (size_t first = 0; first < block.rows;) {
      const Hyperslab box = leading_box({rows_ + first, rows_ + block.rows}, sizes_);
      const Block some{block.row(first), volume_of(box), block.width};
      for (size_t i = 0; i < arrays_.size(); ++i) {
        write_box(i, box, some);
      }
      first += some.rows;
    }
    rows_ += block.rows;
  }

  void commit() override {
    check(nc_close(std::exchange(file_.id, -1)));
    target_.commit();
  }

 private:
  // The library's positive codes are the system's.
  void check(int status) const {
    check_written(path_, {std::max(0, status), std::generic_category()});
    if (status != NC_NOERR) {
      throw RunError(shown(path_), fmt::format("it cannot be written ({})", nc_strerror(status)),
                     "Choose another format, such as .h5.");
    }
  }

  void put_text(int variable, const char* name, const std::string& text) const {
    check(nc_put_att_text(file_.id, variable, name, text.size(), text.data()));
  }

  // A name that is taken by a dimension of another size gets a number.
  int define_dimension(Dimension dim) {
    const std::string stem = dim.name = legal_name(dim.name);
    for (int i = 2; dims_.contains(dim.name) && dims_[dim.name].size != dim.size; ++i) {
      dim.name = fmt::format("{}_{}", stem, i);
    }
    const auto [known, is_new] = dims_.try_emplace(dim.name, DefinedDimension{-1, dim.size});
    if (is_new) {
      check(nc_def_dim(file_.id, dim.name.c_str(), dim.size, &known->second.id));
    }
    return known->second.id;
  }

  int define_variable(const std::string& wanted, nc_type type, const Dimensions& dims) {
    std::string name = legal_name(wanted);
    for (int i = 2; !names_.insert(name).second; ++i) {
      name = fmt::format("{}_{}", legal_name(wanted), i);
    }
    std::vector<int> ids(dims.size());
    std::ranges::transform(dims, ids.begin(),
                           [&](const Dimension& dim) { return define_dimension(dim); });
    int variable = -1;
    check(nc_def_var(file_.id, name.c_str(), type, static_cast<int>(ids.size()), ids.data(),
                     &variable));
    return variable;
  }

  void define_array(const OutputArray& array) {
    Dimensions dims = table_.row_dims;
    dims.insert(dims.end(), array.dims.begin(), array.dims.end());
    const int variable = arrays_.emplace_back(define_variable(array.name, NC_DOUBLE, dims));
    const double gap = NAN;
    check(nc_put_att_double(file_.id, variable, "_FillValue", NC_DOUBLE, 1, &gap));
    put_text(variable, "long_name", as_utf8(array.title));
  }

  // By the CF conventions: the variables that are named as their dimension, or in `coordinates`.
  void define_coordinates(const std::filesystem::path& input) {
    int& file = inputs_.emplace_back().id;
    int count = 0;
    if (nc_open(std::filesystem::absolute(input).c_str(), NC_NOWRITE, &file) == NC_NOERR) {
      nc_inq_nvars(file, &count);
    }
    std::set<std::string> listed;
    for (int id = 0; id < count; ++id) {
      std::istringstream words(text_attribute({file, id}, "coordinates"));
      listed.insert(std::istream_iterator<std::string>(words), {});
    }
    for (int id = 0; id < count; ++id) {
      NetcdfName name{};
      nc_type type = 0;
      check(nc_inq_var(file, id, name.data(), &type, nullptr, nullptr, nullptr));
      const Dimensions dims = dimensions_of({file, id});
      const std::span axes(dims.data(), dims.size() - (type == NC_CHAR && !dims.empty() ? 1 : 0));
      const bool is_axis = axes.size() == 1 && axes[0].name == name.data() &&
                           dims_.contains(axes[0].name) && dims_[axes[0].name].size == axes[0].size;
      const bool is_auxiliary =
          listed.contains(name.data()) && std::ranges::all_of(axes, [&](auto& dim) {
            return std::ranges::count(table_.row_dims, dim) > 0;
          });
      if ((is_axis || is_auxiliary) && type <= NC_STRING && !names_.contains(name.data())) {
        define_copy({file, id}, name.data(), type, dims);
        if (!is_axis) {
          auxiliaries_.emplace_back(name.data());
        }
      }
    }
  }

  [[nodiscard]] Dimensions dimensions_of(NetcdfVariable variable) const {
    int rank = 0;
    check(nc_inq_varndims(variable.group, variable.id, &rank));
    std::vector<int> ids(rank);
    check(nc_inq_vardimid(variable.group, variable.id, ids.data()));
    Dimensions dims;
    for (const int id : ids) {
      NetcdfName name{};
      check(nc_inq_dim(variable.group, id, name.data(), &dims.emplace_back().size));
      dims.back().name = name.data();
    }
    return dims;
  }

  void define_copy(NetcdfVariable from, const std::string& name, nc_type type, Dimensions dims) {
    size_t count = 1;
    std::ranges::for_each(dims, [&](const Dimension& dim) { count *= dim.size; });
    std::vector<double> numbers(classic_type(type) == NC_CHAR ? 0 : count);
    std::string letters(type == NC_CHAR ? count : 0, '\0');
    if (type == NC_STRING) {
      letters = padded_strings(from, count);
      dims.push_back({name + "_length", letters.size() / count});
    } else {
      check(type == NC_CHAR ? nc_get_var_text(from.group, from.id, letters.data())
                            : nc_get_var_double(from.group, from.id, numbers.data()));
    }
    const int to = define_variable(name, classic_type(type), dims);
    copy_attributes(from, to, type == NC_STRING);
    copies_.emplace_back([this, to, numbers = std::move(numbers), letters = std::move(letters)] {
      check(numbers.empty() ? nc_put_var_text(file_.id, to, letters.data())
                            : nc_put_var_double(file_.id, to, numbers.data()));
    });
  }

  [[nodiscard]] std::string padded_strings(NetcdfVariable from, size_t count) const {
    std::vector<char*> pointers(count);
    check(nc_get_var_string(from.group, from.id, pointers.data()));
    std::vector<std::string> texts(count);
    std::ranges::transform(pointers, texts.begin(),
                           [](const char* text) { return text != nullptr ? text : ""; });
    nc_free_string(count, pointers.data());
    const size_t longest =
        std::max<size_t>(1, std::ranges::max(texts, {}, &std::string::size).size());
    std::string letters;
    for (const std::string& text : texts) {
      letters.append(text).append(longest - text.size(), '\0');
    }
    return letters;
  }

  // The cells' bounds are not copied, so they are not named either.
  void copy_attributes(NetcdfVariable from, int to, bool was_string) const {
    NetcdfName name{};
    for (int i = 0; nc_inq_attname(from.group, from.id, i, name.data()) == NC_NOERR; ++i) {
      nc_type type = 0;
      size_t length = 0;
      check(nc_inq_att(from.group, from.id, name.data(), &type, &length));
      const std::string_view own = name.data();
      if (own == "bounds" || type > NC_STRING || (was_string && own == "_FillValue")) {
        continue;
      }
      if (classic_type(type) == NC_CHAR) {
        put_text(to, name.data(), text_attribute(from, name.data()));
      } else {
        std::vector<double> values(length);
        check(nc_get_att_double(from.group, from.id, name.data(), values.data()));
        check(nc_put_att_double(file_.id, to, name.data(), classic_type(type), length,
                                values.data()));
      }
    }
    if (was_string) {
      put_text(to, "_Encoding", "utf-8");
    }
  }

  void write_box(size_t index, const Hyperslab& box, Block block) {
    const OutputArray& array = table_.arrays[index];
    std::vector<size_t> starts;
    std::vector<size_t> counts;
    for (const Range range : box) {
      starts.push_back(range.begin);
      counts.push_back(range.size());
    }
    for (const Dimension& dim : array.dims) {
      starts.push_back(0);
      counts.push_back(dim.size);
    }
    values_.clear();
    for (size_t row = 0; row < block.rows; ++row) {
      for (const size_t column : array.columns) {
        values_.push_back(block.row(row)[column]);
      }
    }
    check(
        nc_put_vara_double(file_.id, arrays_[index], starts.data(), counts.data(), values_.data()));
  }

  struct DefinedDimension {
    int id;
    size_t size;
  };

  std::filesystem::path path_;
  AtomicFile target_;
  OutputTable table_;
  NetcdfFile file_;
  std::deque<NetcdfFile> inputs_;
  std::vector<size_t> sizes_;  // of the rows' dimensions
  std::map<std::string, DefinedDimension> dims_;
  std::set<std::string> names_;
  std::vector<int> arrays_;
  std::vector<std::string> auxiliaries_;
  std::vector<std::function<void()>> copies_;  // Values can be written only once all is defined.
  std::vector<double> values_;
  size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> create_netcdf(const std::filesystem::path& path, OutputTable table) {
  return std::make_unique<NetcdfWriter>(path, std::move(table));
}

}  // namespace mlptrain
