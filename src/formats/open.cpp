#include "formats/open.hpp"

#include <fmt/format.h>

#include <array>

#include "formats/hdf5/arrays.hpp"
#include "formats/idx.hpp"
#include "formats/text/delimited.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

struct Foreign {
  std::string_view signature;
  const char* what;
  const char* remedy;
};

constexpr std::array<Foreign, 6> foreign_formats{{
    {"MATLAB ", "a MAT file", "In MATLAB, save it with writematrix([X Y], 'data.csv')."},
    {"\x93NUMPY", "a NumPy file", "Save it with numpy.savetxt('data.csv', array, delimiter=',')."},
    {"PK\x03\x04", "a ZIP archive, such as .xlsx or .npz", "Save the table in it as CSV."},
    {"\xD0\xCF\x11\xE0", "an Excel workbook", "Save the sheet as CSV."},
    {"PAR1\x15", "a Parquet file", "Convert it with pandas.read_parquet(file).to_csv('data.csv')."},
    {"CDF\x01", "a classic NetCDF file", "Convert it to HDF5 with nccopy -k nc4."},
}};

}  // namespace

std::unique_ptr<Source> open_data(const std::filesystem::path& path) {
  ByteStream stream(path);
  const std::string_view head = stream.head();
  for (const Foreign& format : foreign_formats) {
    if (head.starts_with(format.signature) && head.find('\0') != std::string_view::npos) {
      throw InputError(stream.name(),
                       fmt::format("this is {}, and mlptrain reads CSV, HDF5 and IDX", format.what),
                       format.remedy);
    }
  }
  if (is_hdf5(head)) {
    if (stream.is_gzipped()) {
      throw InputError(stream.name(), "HDF5 cannot be read through gzip", "Unpack it with gunzip.");
    }
    return open_hdf5_arrays(path);
  }
  return is_idx(head) ? open_idx(std::move(stream)) : open_delimited(std::move(stream));
}

std::vector<Part> parts_of(const std::vector<std::filesystem::path>& files,
                           const std::vector<std::filesystem::path>& targets_files) {
  const auto opener = [](const std::filesystem::path& path) -> OpenSource {
    return [path] { return open_data(path); };
  };
  std::vector<Part> parts;
  for (size_t i = 0; i < files.size(); ++i) {
    parts.push_back({opener(files[i]), targets_files.empty() ? nullptr : opener(targets_files[i])});
  }
  return parts;
}

}  // namespace mlptrain
