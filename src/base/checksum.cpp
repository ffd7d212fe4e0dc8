#include "base/checksum.hpp"

#include <zlib.h>

namespace mlptrain {

void Checksum::add_bytes(std::span<const std::byte> bytes) {
  if (!bytes.empty()) {  // zlib starts over when it is given a null pointer.
    value_ = static_cast<std::uint32_t>(
        crc32_z(value_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
  }
}

}  // namespace mlptrain
