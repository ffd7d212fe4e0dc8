#pragma once

#include "mlptrain/export.h"

namespace mlptrain {

/// The release, as "major.minor.patch".
MLPTRAIN_PUBLIC const char* version();

}  // namespace mlptrain
