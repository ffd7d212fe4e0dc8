#include "formats/hdf5/arrays.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/hdf5/reader.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

class Hdf5Arrays final : public ArraySource {
 public:
  explicit Hdf5Arrays(const std::filesystem::path& path) : ArraySource(path.string()), file_(path) {
    name_ = file_.name();
    double columns = 0;
    for (const std::string& array : file_.numeric_arrays()) {
      const std::vector<size_t> sizes = file_.dimensions(array);
      double width = 1;
      for (const size_t size : std::span(sizes).subspan(1)) {
        width *= static_cast<double>(size);
      }
      columns += width;
      if (columns > most_columns) {
        throw InputError(
            name_,
            fmt::format("with {} it has over {} columns", quote(array), with_commas(most_columns)),
            "Store one sample per row, along the first axis.");
      }
      if (width > 0) {
        fields_.push_back({array, static_cast<size_t>(width), sizes.front()});
      }
    }
    if (fields_.empty()) {
      throw InputError(name_, "it holds no array of numbers",
                       "Store the inputs and targets as numeric datasets, one sample per row.");
    }
    datasets_.resize(fields_.size());
    adopt_names();
  }

  [[nodiscard]] std::string format() const override { return "HDF5"; }
  [[nodiscard]] bool has_header() const override { return !table_.empty(); }
  [[nodiscard]] bool can_seek() const override { return true; }

  bool read_float32(size_t field, Range rows, float* values) override {
    if (has_header() || !hdf5::fits_float32(dataset(field))) {
      return false;
    }
    file_.read_rows(dataset(field), fields_[field].name, rows, values);
    return true;
  }

 private:
  // One matrix beside a list /names, as we write it, is a table with named columns.
  void adopt_names() {
    if (fields_.size() != 1 || !file_.has_texts("/names") ||
        file_.dimensions("/names").front() != fields_.front().width) {
      return;
    }
    const Field matrix = fields_.front();
    table_ = matrix.name;
    fields_.clear();
    for (const std::string& name : file_.read_texts("/names")) {
      fields_.push_back({name, 1, matrix.rows});
    }
  }

  void fill(std::span<const Pick> picks, size_t first, Block block) override {
    size_t loaded = SIZE_MAX;
    for (const Pick& pick : picks) {
      const size_t array = has_header() ? 0 : pick.field;
      const size_t width = has_header() ? fields_.size() : fields_[array].width;
      const size_t column = has_header() ? pick.field : pick.columns.begin;
      if (std::exchange(loaded, array) != array) {
        loaded_.resize(block.rows * width);
        file_.read_rows(dataset(array), path_of(array), {first, first + block.rows},
                        loaded_.data());
      }
      for (size_t row = 0; row < block.rows; ++row) {
        std::copy_n(&loaded_[row * width + column], pick.columns.size(),
                    block.row(row) + pick.slot);
      }
    }
  }

  [[nodiscard]] const std::string& path_of(size_t array) const {
    return has_header() ? table_ : fields_[array].name;
  }

  const hdf5::Handle& dataset(size_t array) {
    if (!datasets_[array]) {
      datasets_[array] = file_.open(path_of(array));
    }
    return datasets_[array];
  }

  hdf5::Reader file_;
  std::string table_;
  std::vector<hdf5::Handle> datasets_;
  std::vector<double> loaded_;
};

}  // namespace

bool is_hdf5(std::string_view head) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
  const size_t at = head.find(signature);
  return at != std::string_view::npos && at % 512 == 0;  // A block of the user's may come first.
}

std::unique_ptr<Source> open_hdf5_arrays(const std::filesystem::path& path) {
  return std::make_unique<Hdf5Arrays>(path);
}

void skip_hdf5_cleanup_at_exit() {
  H5dont_atexit();
}

std::string hdf5_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("HDF5 {}.{}.{}", major, minor, release);
}

}  // namespace mlptrain
