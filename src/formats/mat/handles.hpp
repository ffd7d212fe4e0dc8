#pragma once

#include <matio.h>
#include <memory>

namespace mlptrain {

using MatFile = std::shared_ptr<mat_t>;
using MatVariable = std::shared_ptr<matvar_t>;

inline MatFile own(mat_t* file) {
  return file != nullptr ? MatFile(file, Mat_Close) : nullptr;
}

inline MatVariable own(matvar_t* variable) {
  return variable != nullptr ? MatVariable(variable, Mat_VarFree) : nullptr;
}

}  // namespace mlptrain
