#include "formats/table_writer.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "data/classes.hpp"
#include "formats/files.hpp"
#include "formats/hdf5/array_file.hpp"
#include "formats/output_file.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

class CsvWriter final : public TableWriter {
 public:
  CsvWriter(const std::filesystem::path& path, OutputTable table)
      : file_(path), table_(std::move(table)) {
    std::string header;
    for (const OutputColumn& column : table_.columns) {
      header += csv_cell(column.name) + ',';
    }
    header.back() = '\n';
    file_.write(header);
    std::transform(table_.labels.begin(), table_.labels.end(), table_.labels.begin(), csv_cell);
  }

  void write(Block block) override {
    std::string text;
    std::array<char, 32> digits{};
    for (size_t row = 0; row < block.rows; ++row) {
      for (size_t column = 0; column < block.width; ++column) {
        const double value = block.row(row)[column];
        if (column == 0 && !table_.labels.empty()) {
          text += table_.labels[static_cast<size_t>(value)];
        } else {
          text.append(digits.data(),
                      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general,
                                    table_.columns[column].digits)
                          .ptr);
        }
        text += column + 1 < block.width ? ',' : '\n';
      }
    }
    file_.write(text);
  }

  void commit() override { file_.commit(); }

 private:
  AtomicFile file_;
  OutputTable table_;
};

class Hdf5TableWriter final : public TableWriter {
 public:
  Hdf5TableWriter(const std::filesystem::path& path, const OutputTable& table) : file_(path) {
    std::vector<std::string> names;
    for (const OutputColumn& column : table.columns) {
      names.push_back(column.name);
    }
    file_.add_array("/predictions", names.size());
    file_.add_texts("/names", names);
    if (!table.labels.empty()) {
      file_.add_texts("/classes", table.labels);
    }
    // Labels that are numbers stand for themselves. Words stay indices into /classes.
    if (std::all_of(table.labels.begin(), table.labels.end(), label_value)) {
      for (const std::string& label : table.labels) {
        label_values_.push_back(label_value(label).value_or(0));
      }
    }
  }

  void write(Block block) override {
    for (size_t row = 0; row < block.rows && !label_values_.empty(); ++row) {
      *block.row(row) = label_values_[static_cast<size_t>(*block.row(row))];
    }
    file_.append(0, block);
  }

  void commit() override { file_.commit(); }

 private:
  hdf5::ArrayFile file_;
  std::vector<double> label_values_;
};

}  // namespace

std::string csv_cell(const std::string& text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0 && !label_value(text);
  if (!is_formula && text.find_first_of(",;\"\t\r\n") == std::string::npos) {
    return text;
  }
  std::string cell = is_formula ? "\"'" : "\"";
  for (const char letter : text) {
    cell.append(letter == '"' ? 2 : 1, letter);
  }
  return cell + '"';
}

std::unique_ptr<TableWriter> create_table(const std::filesystem::path& path, OutputTable table) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".csv") {
    return std::make_unique<CsvWriter>(path, std::move(table));
  }
  if (extension == ".h5" || extension == ".hdf5") {
    return std::make_unique<Hdf5TableWriter>(path, table);
  }
  throw InputError(shown(path), "its extension names no format that can be written",
                   "End the name with .csv or .h5.");
}

}  // namespace mlptrain
