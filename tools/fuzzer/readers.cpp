// Gives libFuzzer the parsers that we wrote: text tables, LIBSVM, NPY, NPZ and IDX. Each input must
// be read or refused with an `InputError`.

#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "data/row_reader.hpp"
#include "data/survey.hpp"
#include "formats/hdf5/arrays.hpp"
#include "formats/open.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

void read_file(const std::string& path, bool surveys) {
  const std::vector<Part> parts = parts_of({path}, {});
  Sources sources(parts.front());
  for (const Field& field : sources.data->fields()) {
    if (field.width > 1000 || field.rows > 1000) {
      return;  // A sparse matrix may be this large, and only takes time.
    }
  }
  if (surveys) {
    survey(*sources.data);
    return;
  }
  const ColumnRoles chosen = choose_columns(sources, {});
  Vocabulary vocabulary = vocabulary_of(chosen.schema, chosen.text_inputs);
  RowReader reader(parts, std::move(sources), chosen.schema, {.missing = Missing::mean},
                   &vocabulary);
  while (reader.next(64).rows > 0) {
  }
}

}  // namespace
}  // namespace mlptrain

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const int file = memfd_create("input", 0);
  if (mlptrain::is_hdf5({bytes, size}) || ftruncate(file, 0) != 0 ||
      pwrite(file, bytes, size, 0) < 0) {
    return 0;
  }
  try {
    // Text is read only once, and opening it costs the most. So each input goes one of two ways.
    mlptrain::read_file("/proc/self/fd/" + std::to_string(file), size % 2 == 0);
  } catch (const mlptrain::InputError&) {
    return 0;
  }
  return 0;
}
