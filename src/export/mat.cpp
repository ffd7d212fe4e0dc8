#include "export/formats.hpp"
#include "export/matlab_value.hpp"
#include "formats/model_file.hpp"

namespace mlptrain::exporting {

Export mat_file(const Model& model, const std::filesystem::path& path) {
  MatlabVariables variables = matlab_fields(model);
  variables.emplace_back("model_file",
                         MatlabValue{.kind = MatlabValue::bytes, .utf8 = encode_model(model)});
  return {encode_mat(variables, path)};
}

}  // namespace mlptrain::exporting
