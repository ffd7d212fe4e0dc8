#include "export/formats.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"

#ifndef MLPTRAIN_WITHOUT_MAT

#include <fmt/format.h>
#include <matio.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <memory>

#include "export/matlab_value.hpp"
#include "formats/model_file.hpp"

namespace mlptrain::exporting {
namespace {

using MatVariable = std::unique_ptr<matvar_t, void (*)(matvar_t*)>;

// The text is valid UTF-8.
std::u16string as_utf16(std::string_view text) {
  std::u16string units;
  for (size_t at = 0; at < text.size();) {
    const auto first = static_cast<unsigned char>(text[at++]);
    const int more = first < 0x80 ? 0 : first < 0xE0 ? 1 : first < 0xF0 ? 2 : 3;
    char32_t code = more == 0 ? first : first & (0x3F >> more);
    for (int i = 0; i < more; ++i) {
      code = code << 6 | (text.at(at++) & 0x3F);
    }
    if (code > 0xFFFF) {
      units += static_cast<char16_t>(0xD800 + ((code - 0x10000) >> 10));
      code = 0xDC00 + (code & 0x3FF);
    }
    units += static_cast<char16_t>(code);
  }
  return units;
}

// matio copies the data, though it does not take them as const.
MatVariable make_variable(const char* name, matio_classes kind, matio_types type,
                          std::array<size_t, 2> size, const void* data) {
  MatVariable variable(Mat_VarCreate(name, kind, type, 2, size.data(), const_cast<void*>(data), 0),
                       Mat_VarFree);
  if (!variable) {
    throw std::bad_alloc();
  }
  return variable;
}

MatVariable mat_variable(const char* name, const MatlabValue& value) {
  if (value.kind == MatlabValue::text) {
    const std::u16string units = as_utf16(value.utf8);
    return make_variable(name, MAT_C_CHAR, MAT_T_UTF16, {1, units.size()}, units.data());
  }
  if (value.kind != MatlabValue::cell) {
    return make_variable(name, MAT_C_DOUBLE, MAT_T_DOUBLE, {value.rows, value.columns},
                         value.values.data());
  }
  MatVariable cell =
      make_variable(name, MAT_C_CELL, MAT_T_CELL, {value.rows, value.columns}, nullptr);
  for (size_t i = 0; i < value.cells.size(); ++i) {
    Mat_VarSetCell(cell.get(), static_cast<int>(i), mat_variable("", value.cells[i]).release());
  }
  return cell;
}

void write_variables(const Model& model, mat_t* file, const std::filesystem::path& path) {
  const auto write = [&](const MatVariable& variable) {
    if (file == nullptr || Mat_VarWrite(file, variable.get(), MAT_COMPRESSION_NONE) != 0) {
      throw RunError(shown(path), "matio could not write it",
                     "Check the free memory, and that /proc is mounted.");
    }
  };
  for (const auto& [name, value] : matlab_fields(model)) {
    write(mat_variable(name, value));
  }
  const std::string original = encode_model(model);
  write(
      make_variable("model_file", MAT_C_UINT8, MAT_T_UINT8, {original.size(), 1}, original.data()));
}

}  // namespace

// matio writes only to a path and does not notice a full disk, so it gets a file in memory.
Export mat_file(const Model& model, const std::filesystem::path& path) {
  constexpr size_t most_parameters = 250'000'000;  // A variable must be under 2 GB.
  if (model.network.parameters.size() * (1 + model.other_members.size()) > most_parameters) {
    throw InputError(shown(path), "the model is too large for a MAT file",
                     "Read model.h5 with h5read.");
  }
  const std::unique_ptr<FILE, int (*)(FILE*)> memory(
      fdopen(memfd_create("export", MFD_CLOEXEC), "rb"), std::fclose);
  const std::string place = memory ? fmt::format("/proc/self/fd/{}", fileno(memory.get())) : "";
  {
    const std::unique_ptr<mat_t, int (*)(mat_t*)> file(
        Mat_CreateVer(place.c_str(), "MATLAB 5.0 MAT-file, exported by mlptrain", MAT_FT_MAT5),
        Mat_Close);
    write_variables(model, file.get(), path);
  }
  std::string bytes(std::filesystem::file_size(place), '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), memory.get()));
  return {std::move(bytes)};
}

}  // namespace mlptrain::exporting

#else

mlptrain::exporting::Export mlptrain::exporting::mat_file(const Model& /*model*/,
                                                          const std::filesystem::path& path) {
  throw InputError(shown(path), "this mlptrain was built without matio",
                   "Export a .m file, or install matio and build again.");
}

#endif
