#include "export/export.hpp"

#include <cmath>
#include <map>
#include "base/text.hpp"
#include "export/formats.hpp"
#include "formats/files.hpp"
#include "formats/output_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

std::string export_model(const Blend& blend, const std::filesystem::path& path) {
  for (const Model& model : blend.models) {
    for (size_t member = 0; member < model.member_count(); ++member) {
      if (!std::ranges::all_of(model.parameters_of(member),
                               [](float value) { return std::isfinite(value); })) {
        throw InputError(shown(path), "the model has a weight that is infinite or NaN",
                         "Export an earlier checkpoint, or train with a lower learning rate.");
      }
    }
  }
  const std::map<std::string, decltype(&exporting::c_source)> encoders{
      {".m", exporting::matlab_function},
      {".mat", exporting::mat_file},
      {".c", exporting::c_source},
      {".f90", exporting::fortran_module},
      {".onnx", exporting::onnx_file}};
  const auto encoder = encoders.find(lower_case(path.extension().string()));
  if (encoder == encoders.end()) {
    throw InputError(shown(path), "its extension names no format to export",
                     "End the name in .m, .mat, .c, .f90 or .onnx.");
  }
  exporting::Export result = encoder->second(blend, path);
  write_atomically(path, result.bytes);
  return std::move(result.function);
}

}  // namespace mlptrain
