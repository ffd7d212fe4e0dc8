#include "export/export.hpp"

#include <cmath>
#include "base/text.hpp"
#include "export/formats.hpp"
#include "formats/files.hpp"
#include "formats/output_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

using namespace exporting;

Export encode_for(const Model& model, const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".m") {
    return matlab_function(model, path);
  }
  if (extension == ".c") {
    return c_source(model, path);
  }
  if (extension == ".f90") {
    return fortran_module(model, path);
  }
  if (extension == ".mat") {
    return mat_file(model, path);
  }
  if (extension == ".onnx") {
    return onnx_file(model, path);
  }
  throw InputError(shown(path), "its extension names no format to export",
                   "End the name in .m, .mat, .c, .f90 or .onnx.");
}

}  // namespace

std::string export_model(const Model& model, const std::filesystem::path& path) {
  for (size_t member = 0; member < model.member_count(); ++member) {
    const std::span<const float> parameters = model.parameters_of(member);
    if (!std::all_of(parameters.begin(), parameters.end(),
                     [](float value) { return std::isfinite(value); })) {
      throw InputError(shown(path), "the model has a weight that is infinite or NaN",
                       "Export an earlier checkpoint, or train with a lower learning rate.");
    }
  }
  Export result = encode_for(model, path);
  write_atomically(path, result.bytes);
  return std::move(result.function);
}

}  // namespace mlptrain
