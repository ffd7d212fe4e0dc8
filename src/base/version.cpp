#include "mlptrain/version.hpp"

namespace mlptrain {

const char* version() {
  return MLPTRAIN_VERSION;
}

}  // namespace mlptrain
