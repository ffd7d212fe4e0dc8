#include "formats/hdf5/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include "base/text.hpp"
#include "data/grid.hpp"
#include "formats/files.hpp"
#include "formats/hdf5/compound.hpp"
#include "formats/text/encoding.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

class Hdf5Arrays final : public GridSource {
 public:
  Hdf5Arrays(const std::filesystem::path& path, const ReadOptions& options)
      : GridSource(shown(path)), file_(path) {
    const std::vector<std::string> numeric = file_.numeric_arrays();
    const std::set<std::string> is_numeric(numeric.begin(), numeric.end());
    std::vector<StoredArray> arrays;
    std::vector<std::string> left_out;
    for (const std::string& name : file_.paths()) {
      if (const std::string source = file_.missing_source(name); !source.empty()) {
        throw InputError(name_,
                         fmt::format("{} draws on {}, which is missing", quote(name), source),
                         "Copy that file beside this one.");
      }
      if (is_numeric.contains(name)) {
        arrays.push_back({name, file_.dimensions(name), hdf5::is_float32(file_.open(name))});
      } else if (std::vector<std::string> texts = file_.any_texts(name); !texts.empty()) {
        std::transform(texts.begin(), texts.end(), texts.begin(), as_utf8);
        arrays.push_back({.name = name, .shape = {texts.size()}, .texts = texts});
      }
      origins_.resize(arrays.size(), {name, ""});
      for (StoredArray& member : hdf5::list_members(file_, name, left_out)) {
        origins_.push_back({name, member.name.substr(member.prefix.size())});
        arrays.push_back(std::move(member));
      }
    }
    datasets_.resize(arrays.size());
    describe(std::move(arrays), options);
    warn_of_unread(*this, left_out, "real numbers and strings");
  }

  [[nodiscard]] std::string format() const override { return "HDF5"; }
  [[nodiscard]] bool can_seek() const override { return true; }

  bool read_float32(size_t field, Range rows, float* values) override {
    const std::optional<size_t> array = plain_array(field);
    if (!array || stored(*array).is_member || !codes_.empty() ||
        !hdf5::fits_float32(dataset(*array))) {
      return false;
    }
    Hyperslab box{rows};
    for (const size_t size : std::span(stored(*array).shape).subspan(1)) {
      box.push_back({0, size});
    }
    file_.read_box(dataset(*array), stored(*array).name, box, values);
    return true;
  }

 private:
  void load(size_t array, const Hyperslab& box, double* values) override {
    if (stored(array).is_member) {
      read_member(file_, dataset(array), origins_[array].member, stored(array).shape, box, values);
    } else {
      file_.read_box(dataset(array), stored(array).name, box, values);
    }
  }

  const hdf5::Handle& dataset(size_t array) {
    if (!datasets_[array]) {
      datasets_[array] = file_.open(origins_[array].path);
    }
    return datasets_[array];
  }

  struct Origin {
    std::string path;
    std::string member;
  };

  hdf5::Reader file_;
  std::vector<Origin> origins_;  // of each array
  std::vector<hdf5::Handle> datasets_;
};

}  // namespace

bool is_hdf5(std::string_view head) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
  const size_t at = head.find(signature);
  return at != std::string_view::npos && at % 512 == 0;  // A block of the user's may come first.
}

std::unique_ptr<Source> open_hdf5_arrays(const std::filesystem::path& path,
                                         const ReadOptions& options) {
  return std::make_unique<Hdf5Arrays>(path, options);
}

bool is_netcdf4(const std::filesystem::path& path) {
  const hdf5::Reader file(path);
  const std::vector<std::string> arrays = file.numeric_arrays();
  const auto has_dimension_id = [&](const std::string& name) {
    return H5Aexists(*file.open(name), "_Netcdf4Dimid") > 0;
  };
  return file.has_attribute("_NCProperties") || std::ranges::any_of(arrays, has_dimension_id);
}

void set_up_hdf5_for_program() {
  H5dont_atexit();
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);
}

std::string hdf5_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("HDF5 {}.{}.{}", major, minor, release);
}

}  // namespace mlptrain
