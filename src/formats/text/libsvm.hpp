#pragma once

#include "data/source.hpp"
#include "formats/byte_stream.hpp"

namespace mlptrain {

bool is_libsvm(std::string_view head);

/// Lines like "+1 3:0.5 7:-1", as the sparse array "x" and the labels "y". Indices count from 1,
/// unless one of them is 0.
std::unique_ptr<Source> open_libsvm(ByteStream stream);

}  // namespace mlptrain
