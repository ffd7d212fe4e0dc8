#pragma once

#include "study/observer.hpp"

namespace mlptrain::cli {

/// A run's first lines: what it is about to do, what `like` has changed, and what will be wasted.
void introduce(const StartInfo& start, Logger& logger);

}  // namespace mlptrain::cli
