#pragma once

#include "formats/parquet/protocol.hpp"

/// The helper's two sides of the protocol. Each throws what Arrow throws.
namespace mlptrain::parquet_helper {

/// Answers requests until the other end has gone.
void serve_file(const std::string& path, const Channel& channel);
void write_file(const std::string& path, const Channel& channel);

struct Encrypted : std::exception {};

}  // namespace mlptrain::parquet_helper
