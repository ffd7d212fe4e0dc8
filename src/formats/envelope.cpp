#include "formats/envelope.hpp"

#include <fmt/format.h>

#include "formats/model_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

void write_heading(hdf5::Writer& file, const std::string& kind) {
  file.attribute("format_version", format_version);
  file.text_attribute("kind", kind);
}

Heading read_heading(hdf5::Reader& file) {
  const auto version = file.attribute<std::int64_t>("format_version");
  if (version > format_version) {
    throw NewerFormatError(file.name(),
                           fmt::format("it has format version {}, and this mlptrain reads up to {}",
                                       version, format_version),
                           "Use a newer mlptrain.");
  }
  return {version, file.text_attribute("kind")};
}

std::string seal(hdf5::Writer& file) {
  file.attribute<std::int64_t>("checksum", file.checksum());
  return std::move(file).finish();
}

void check_seal(hdf5::Reader& file) {
  const std::int64_t found = file.checksum();
  if (file.attribute<std::int64_t>("checksum") != found) {
    throw InputError(file.name(), "its contents do not match its checksum",
                     "If it is damaged, copy it again. To use weights that you edited, train from "
                     "them with model.init_from.");
  }
}

}  // namespace mlptrain
