#pragma once

#include "data/source.hpp"

namespace mlptrain {

/// Decides from its first cells, of which none is missing, whether a column is text or an
/// identifier. One that is meant as numbers is not, however it is written, so that what cannot be
/// read is reported.
void classify(Field& field, std::vector<std::string> cells);

}  // namespace mlptrain
