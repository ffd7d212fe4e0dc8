#pragma once

namespace mlptrain {

/// The release, as "major.minor.patch".
const char* version();

}  // namespace mlptrain
