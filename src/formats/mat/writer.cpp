#include <fmt/format.h>
#include <sys/mman.h>
#include <algorithm>
#include <array>
#include <cstdio>
#include "formats/files.hpp"
#include "formats/mat/handles.hpp"
#include "formats/mat/mat.hpp"
#include "formats/text/encoding.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// matio copies the data, though it does not take them as const. The caller owns the result.
matvar_t* make_variable(const char* name, matio_classes kind, matio_types type,
                        std::array<size_t, 2> size, const void* data) {
  matvar_t* variable = Mat_VarCreate(name, kind, type, 2, size.data(), const_cast<void*>(data), 0);
  return variable != nullptr ? variable : throw std::bad_alloc();
}

matvar_t* mat_variable(const char* name, const MatlabValue& value) {
  if (value.kind == MatlabValue::text) {
    const std::string units = as_utf16(value.utf8);
    return make_variable(name, MAT_C_CHAR, MAT_T_UTF16, {1, units.size() / 2}, units.data());
  }
  if (value.kind == MatlabValue::bytes) {
    return make_variable(name, MAT_C_UINT8, MAT_T_UINT8, {value.utf8.size(), 1}, value.utf8.data());
  }
  if (value.kind == MatlabValue::structure) {
    std::vector<matvar_t*> fields(value.cells.size() + 1);  // matio takes these over, up to a null.
    std::ranges::transform(value.field_names, value.cells, fields.begin(), mat_variable);
    return make_variable(name, MAT_C_STRUCT, MAT_T_STRUCT, {1, 1}, fields.data());
  }
  if (value.kind != MatlabValue::cell) {
    return make_variable(name, MAT_C_DOUBLE, MAT_T_DOUBLE, {value.rows, value.columns},
                         value.values.data());
  }
  matvar_t* cell =
      make_variable(name, MAT_C_CELL, MAT_T_CELL, {value.rows, value.columns}, nullptr);
  for (size_t i = 0; i < value.cells.size(); ++i) {
    Mat_VarSetCell(cell, static_cast<int>(i), mat_variable("", value.cells[i]));
  }
  return cell;
}

size_t bytes_in(const MatlabValue& value) {
  size_t bytes = value.values.size() * sizeof(double) + value.utf8.size();
  for (const MatlabValue& cell : value.cells) {
    bytes += bytes_in(cell);
  }
  return bytes;
}

}  // namespace

// matio writes only to a path and does not notice a full disk, so it gets a file in memory.
std::string encode_mat(const MatlabVariables& variables, const std::filesystem::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> memory(fdopen(memfd_create("mat", MFD_CLOEXEC), "rb"),
                                                     std::fclose);
  const std::string place = memory ? fmt::format("/proc/self/fd/{}", fileno(memory.get())) : "";
  MatFile file =
      own(Mat_CreateVer(place.c_str(), "MATLAB 5.0 MAT-file, written by mlptrain", MAT_FT_MAT5));
  for (const auto& [name, value] : variables) {
    if (bytes_in(value) > 2'000'000'000) {
      throw InputError(shown(path), "a MAT 5 file holds at most 2 GB in a variable",
                       "Use an .h5 file, and h5read.");
    }
    if (!file ||
        Mat_VarWrite(file.get(), own(mat_variable(name, value)).get(), MAT_COMPRESSION_NONE) != 0) {
      throw RunError(shown(path), "matio could not write it",
                     "Check the free memory, and that /proc is mounted.");
    }
  }
  file.reset();
  std::string bytes(std::filesystem::file_size(place), '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), memory.get()));
  return bytes;
}

}  // namespace mlptrain
