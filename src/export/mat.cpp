#include "export/formats.hpp"
#include "export/matlab_value.hpp"
#include "formats/model_file.hpp"

namespace mlptrain::exporting {

Export mat_file(const Model& model, const std::filesystem::path& path) {
  MatlabVariables variables = matlab_fields(model);
  // Both encoders can throw, which GCC 12 mishandles inside an aggregate initializer.
  MatlabValue model_file{.kind = MatlabValue::bytes};
  model_file.utf8 = encode_model(model);
  variables.emplace_back("model_file", std::move(model_file));
  std::string bytes = encode_mat(variables, path);
  return {std::move(bytes)};
}

}  // namespace mlptrain::exporting
