#pragma once

#include "data/read_options.hpp"
#include "data/source.hpp"
#include "formats/byte_stream.hpp"

namespace mlptrain {

/// CSV and its relatives.
std::unique_ptr<Source> open_delimited(ByteStream stream, const ReadOptions& options);

}  // namespace mlptrain
