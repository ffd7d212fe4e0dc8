#include "formats/convert.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "formats/hdf5/array_file.hpp"
#include "formats/text/cells.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

void refuse_text(const Source& source, Block block) {
  const std::optional<std::string> text = source.first_text();
  if (text && !is_missing(*text)) {
    const auto is_nan = [](double value) { return std::isnan(value); };
    const size_t at = std::find_if(block.values, block.row(block.rows), is_nan) - block.values;
    throw InputError(
        source.place(at / block.width),
        fmt::format("{} is not a number, and HDF5 arrays hold only numbers", quote(*text)),
        "Replace the words by numbers.");
  }
}

size_t copy_array(Source& source, std::span<const Pick> picks, const std::string& name,
                  hdf5::ArrayFile& file) {
  const size_t width = picks.back().slot + picks.back().columns.size();
  const size_t array = file.add_array(name, width);
  std::vector<double> values(block_rows(width) * width);
  size_t total = 0;
  while (const size_t rows = source.read(picks, {values.data(), block_rows(width), width})) {
    refuse_text(source, {values.data(), rows, width});
    file.append(array, {values.data(), rows, width});
    total += rows;
  }
  if (total == 0) {
    throw InputError(source.name(), "it has no rows of data",
                     "Give a file with at least one sample.");
  }
  return total;
}

}  // namespace

size_t convert_to_hdf5(Source& source, const std::filesystem::path& output) {
  const std::vector<Field>& fields = source.fields();
  hdf5::ArrayFile file(output);
  size_t rows = 0;
  if (source.has_header() || !fields.front().rows) {
    std::vector<Pick> picks;
    std::vector<std::string> names;
    for (size_t field = 0; field < fields.size(); ++field) {
      if (!fields[field].is_aside || fields.size() == 1) {
        picks.push_back({field, {0, 1}, picks.size()});
        names.push_back(fields[field].name);
      }
    }
    if (source.has_header()) {
      file.add_texts("/names", names);
    }
    rows = copy_array(source, picks, "/data", file);
  } else {
    for (size_t field = 0; field < fields.size(); ++field) {
      const Pick all{field, {0, fields[field].width}, 0};
      rows = std::max(rows, copy_array(source, {&all, 1}, fields[field].name, file));
    }
  }
  file.commit();
  return rows;
}

}  // namespace mlptrain
