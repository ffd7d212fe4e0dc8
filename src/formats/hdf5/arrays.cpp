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
  }

  [[nodiscard]] std::string format() const override { return "HDF5"; }

 private:
  void fill(std::span<const Pick> picks, size_t first, Block block) override {
    for (const Pick& pick : picks) {
      const size_t width = fields_[pick.field].width;
      if (&pick == picks.data() || pick.field != (&pick - 1)->field) {
        load(pick.field, {first, first + block.rows});
      }
      for (size_t row = 0; row < block.rows; ++row) {
        std::copy_n(&loaded_[row * width + pick.columns.begin], pick.columns.size(),
                    block.row(row) + pick.slot);
      }
    }
  }

  void load(size_t field, Range rows) {
    if (!datasets_[field]) {
      datasets_[field] = file_.open(fields_[field].name);
    }
    loaded_.resize(rows.size() * fields_[field].width);
    file_.read_rows(datasets_[field], fields_[field].name, rows, loaded_.data());
  }

  hdf5::Reader file_;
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

std::string hdf5_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("HDF5 {}.{}.{}", major, minor, release);
}

}  // namespace mlptrain
