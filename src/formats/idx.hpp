#pragma once

#include "data/source.hpp"
#include "formats/byte_stream.hpp"

namespace mlptrain {

bool is_idx(std::string_view head);

/// The format of MNIST: one big-endian array, named "labels" if it has one axis and else "images".
std::unique_ptr<Source> open_idx(ByteStream stream);

}  // namespace mlptrain
