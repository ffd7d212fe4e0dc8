#pragma once

#include "data/read_options.hpp"
#include "data/source.hpp"
#include "formats/byte_stream.hpp"

namespace mlptrain {

/// One array, named "data".
std::unique_ptr<Source> open_npy(ByteStream stream, const ReadOptions& options);

/// The arrays of `numpy.savez`, or the one matrix "data" of `scipy.sparse.save_npz`. Any other ZIP
/// archive is refused with advice.
std::unique_ptr<Source> open_npz(ByteStream stream, const ReadOptions& options);

}  // namespace mlptrain
