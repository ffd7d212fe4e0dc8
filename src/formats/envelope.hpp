#pragma once

#include "formats/hdf5/reader.hpp"
#include "formats/hdf5/writer.hpp"

/// What models and both kinds of checkpoint have in common.
namespace mlptrain {

struct Heading {
  std::int64_t version;
  std::string kind;
};

void write_heading(hdf5::Writer& file, const std::string& kind);
/// Refuses a version that is newer than ours.
Heading read_heading(hdf5::Reader& file);

/// Adds the checksum of all that was written, and returns the file's bytes.
std::string seal(hdf5::Writer& file);
/// Throws unless all of the file has been read, and is as it was written.
void check_seal(hdf5::Reader& file);

/// The type that a counter has in a file.
template <class T>
using Stored = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;

}  // namespace mlptrain
