#include "formats/files.hpp"
#include "formats/mat/mat.hpp"
#include "formats/onnx/onnx.hpp"
#include "formats/open.hpp"
#include "formats/parquet/helper.hpp"
#include "formats/readers.hpp"
#include "formats/table_writer.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

// What stands in for a format whose library the build did not find.

#ifdef MLPTRAIN_WITHOUT_MAT
std::unique_ptr<Source> open_mat(const std::filesystem::path& path, const ReadOptions&) {
  throw InputError(
      shown(path), "this is a MAT file, and mlptrain was built without matio",
      "Install matio and build again or, in MATLAB, run writematrix([X Y], 'data.csv').");
}

std::string encode_mat(const MatlabVariables&, const std::filesystem::path& path) {
  throw InputError(shown(path), "mlptrain was built without matio, so it writes no MAT files",
                   "Install matio and build again, or choose another extension.");
}
#endif

#ifdef MLPTRAIN_WITHOUT_NETCDF
std::unique_ptr<Source> open_netcdf(std::span<const std::filesystem::path> paths,
                                    const ReadOptions&) {
  throw InputError(shown(paths[0]),
                   "this is a NetCDF file, and mlptrain was built without libnetcdf",
                   "Install libnetcdf and build again, or save the variables as HDF5.");
}

std::unique_ptr<TableWriter> create_netcdf(const std::filesystem::path& path, OutputTable) {
  throw InputError(shown(path), "mlptrain was built without libnetcdf, so it writes no NetCDF",
                   "Install libnetcdf and build again, or choose another extension.");
}
#endif

#ifdef MLPTRAIN_WITHOUT_EXCEL
std::unique_ptr<Source> open_workbook(const std::string& file, std::string_view, ReadOptions) {
  throw InputError(file, "this is an Excel workbook, and mlptrain was built without Expat",
                   "Install Expat and build again, or save the sheet as CSV.");
}
#endif

#ifdef MLPTRAIN_WITHOUT_ONNX
ModelFile read_onnx(const std::filesystem::path& path) {
  throw InputError(shown(path), "this mlptrain was built without ONNX",
                   "Install ONNX and Protobuf, and build again.");
}
#endif

std::vector<std::string> built_formats() {
  std::vector<std::string> formats{"CSV", "LIBSVM", "IDX", "NumPy", "HDF5"};
#ifndef MLPTRAIN_WITHOUT_MAT
  formats.emplace_back("MAT");
#endif
#ifndef MLPTRAIN_WITHOUT_NETCDF
  formats.emplace_back("NetCDF");
#endif
#ifndef MLPTRAIN_WITHOUT_EXCEL
  formats.emplace_back("Excel");
#endif
  if (!parquet_helper::find_program().empty()) {
    formats.emplace_back("Parquet");
  }
#ifndef MLPTRAIN_WITHOUT_ONNX
  formats.emplace_back("ONNX");
#endif
  return formats;
}

}  // namespace mlptrain
