#pragma once

#include "formats/parquet/protocol.hpp"

/// The helper's two sides of the protocol. Each throws what Arrow throws.
namespace mlptrain::parquet_helper {

/// Answers requests until the other end has gone.
void serve_files(const Channel& channel);
void write_file(const Channel& channel);

struct Encrypted : std::exception {};

}  // namespace mlptrain::parquet_helper
