#include "formats/table_writer.hpp"

#include <fmt/format.h>

#include <cmath>

#include <map>
#include "base/text.hpp"
#include "data/words.hpp"
#include "formats/hdf5/array_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

void refuse_text(const Source& source, Block block) {
  if (const std::optional<std::string>& text = source.first_text()) {
    const auto is_text = [](double value) { return std::isinf(value); };
    const size_t at = std::find_if(block.values, block.row(block.rows), is_text) - block.values;
    throw InputError(
        source.place(at / block.width),
        fmt::format("{} is not a number, though most of its column is", quote(*text)),
        "Correct it or, if it is one, add --set data.decimal=. or the same with a comma.");
  }
}

// Calls `take(block)` for all rows, and returns their number.
template <class Take>
size_t for_each_block(Source& source, std::span<const ColumnSlice> picks, const Take& take) {
  const size_t width = picks.back().slot + picks.back().columns.size();
  std::vector<double> values(block_rows(width) * width);
  size_t total = 0;
  while (const size_t rows = source.read(picks, {values.data(), block_rows(width), width})) {
    refuse_text(source, {values.data(), rows, width});
    take(Block{values.data(), rows, width});
    total += rows;
  }
  if (total == 0) {
    throw InputError(source.name(), "it has no rows of data",
                     "Give a file with at least one sample.");
  }
  return total;
}

size_t copy_array(Source& source, size_t index, hdf5::ArrayFile& file, hdf5::NamedTexts& lists) {
  const Field& field = source.fields()[index];
  const ColumnSlice all{index, {0, field.width}, 0, field.is_text};
  if (!field.is_text) {
    const size_t array = file.add_array(field.name, field.width);
    return for_each_block(source, {&all, 1}, [&](Block block) { file.append(array, block); });
  }
  std::vector<std::string>& texts =
      lists.emplace_back(field.name, std::vector<std::string>()).second;
  return for_each_block(source, {&all, 1}, [&](Block block) {
    for (const double cell : std::span(block.values, block.rows)) {
      texts.push_back(std::isnan(cell) ? "" : source.word(index, cell));
    }
  });
}

// Writes and commits the layout that data/grid.cpp reads as a table.
size_t copy_table(Source& source, hdf5::ArrayFile& file) {
  std::vector<ColumnSlice> picks;
  std::map<std::string, std::vector<std::string>> lists;
  for (size_t index = 0; index < source.fields().size(); ++index) {
    const Field& field = source.fields()[index];
    if (field.is_auxiliary && source.fields().size() > 1) {
      continue;
    }
    picks.push_back({index, {0, 1}, picks.size(), field.is_text});
    lists["names"].push_back(field.name);
    if (field.is_text) {
      lists["text_columns"].push_back(field.name);
    }
    if (field.is_identifier) {
      lists["identifier_columns"].push_back(field.name);
    }
  }
  if (!source.has_header() && !lists.contains("text_columns")) {
    lists.clear();
  }

  const size_t array = file.add_array("/data", picks.size());
  StringPool words;
  const size_t rows = for_each_block(source, picks, [&](Block block) {
    for (const ColumnSlice& pick : picks) {
      for (size_t row = 0; pick.as_word && row < block.rows; ++row) {
        double& cell = block.row(row)[pick.slot];
        cell = std::isnan(cell) ? cell : words.index_of(source.word(pick.field, cell), true);
      }
    }
    file.append(array, block);
  });
  if (!words.all().empty()) {
    lists["words"] = words.all();
  }
  file.commit({lists.begin(), lists.end()});
  return rows;
}

}  // namespace

size_t convert_to_hdf5(Source& source, const std::filesystem::path& output) {
  const std::vector<Field>& fields = source.fields();
  hdf5::ArrayFile file(output);
  if (source.has_header() || !fields.front().rows) {
    return copy_table(source, file);
  }
  const bool takes_all = std::ranges::all_of(fields, &Field::is_auxiliary);
  hdf5::NamedTexts lists;
  size_t rows = 0;
  for (size_t field = 0; field < fields.size(); ++field) {
    if (takes_all || !fields[field].is_auxiliary) {
      rows = std::max(rows, copy_array(source, field, file, lists));
    }
  }
  file.commit(lists);
  return rows;
}

}  // namespace mlptrain
