// The other files that an HDF5 file draws on. HDF5 reads an absent one as zeros, or as nothing.

#include <fmt/format.h>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "formats/hdf5/opening.hpp"
#include "formats/hdf5/reader.hpp"

namespace mlptrain::hdf5 {
namespace {

// `get(buffer, size)` is one of HDF5's calls that give a name's length if they have no buffer.
std::string fetch_name(const auto& get) {
  std::string name(std::max<ssize_t>(0, get(nullptr, 0)), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

// It is looked for where HDF5 looks.
bool holds_dataset(const std::filesystem::path& source, const std::string& dataset,
                   const std::filesystem::path& folder) {
  std::string prefix = environment("HDF5_VDS_PREFIX");
  if (constexpr std::string_view origin = "${ORIGIN}"; prefix.starts_with(origin)) {
    prefix.replace(0, origin.size(), folder.string());
  }
  const std::filesystem::path own = source.is_absolute() ? source.filename() : source;
  return std::ranges::any_of(std::array{source, prefix / own, folder / own}, [&](const auto& path) {
    const Handle file = open_file(path);
    return file && H5Oexists_by_name(*file, dataset.c_str(), H5P_DEFAULT) > 0;
  });
}

std::string describe_source(const std::string& file, const std::string& dataset) {
  return fmt::format("{} in {}", quote(dataset), quote(file));
}

}  // namespace

std::string Reader::missing_source(const std::string& path) const {
  const Handle object = H5Oopen(*file_, path.c_str(), H5P_DEFAULT);
  if (H5L_info_t link{}; !object && H5Lget_info(*file_, path.c_str(), &link, H5P_DEFAULT) >= 0 &&
                         link.type == H5L_TYPE_EXTERNAL) {
    std::string value(link.u.val_size, '\0');
    const char* file = "";
    const char* dataset = "";
    H5Lget_val(*file_, path.c_str(), value.data(), value.size(), H5P_DEFAULT);
    H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &dataset);
    return describe_source(file, dataset);
  }
  const Handle layout = H5Dget_create_plist(*object);
  size_t count = 0;
  if (!layout || H5Pget_layout(*layout) != H5D_VIRTUAL ||
      H5Pget_virtual_count(*layout, &count) < 0) {
    return "";
  }
  const std::filesystem::path own = std::filesystem::absolute(
      fetch_name([&](char* name, size_t size) { return H5Fget_name(*object, name, size); }));
  for (size_t i = 0; i < count; ++i) {
    const std::string file = fetch_name(
        [&](char* name, size_t size) { return H5Pget_virtual_filename(*layout, i, name, size); });
    const std::string dataset = fetch_name(
        [&](char* name, size_t size) { return H5Pget_virtual_dsetname(*layout, i, name, size); });
    // With a pattern in a name, the dataset ends where its sources do.
    if ((file + dataset).find('%') == std::string::npos &&
        !(file == "." ? has(dataset) : holds_dataset(file, dataset, own.parent_path()))) {
      return describe_source(file, dataset);
    }
  }
  return "";
}

}  // namespace mlptrain::hdf5
