#include "formats/table_writer.hpp"

#include <charconv>

#include <fmt/format.h>
#include <cmath>
#include "base/machine.hpp"
#include "base/text.hpp"
#include "data/classes.hpp"
#include "formats/files.hpp"
#include "formats/hdf5/array_file.hpp"
#include "formats/mat/mat.hpp"
#include "formats/numpy/npy.hpp"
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
        if (std::isnan(value)) {
          text += "NaN";
        } else if (column == 0 && !table_.labels.empty()) {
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

// For formats that hold only numbers. Labels that are numbers stand for themselves, and words stay
// indices into the list of classes.
class NumericWriter : public TableWriter {
 public:
  explicit NumericWriter(const OutputTable& table) : lists_{{"names", {}}} {
    for (const OutputColumn& column : table.columns) {
      lists_[0].second.push_back(column.name);
    }
    if (!table.labels.empty()) {
      lists_.emplace_back("classes", table.labels);
    }
    if (std::all_of(table.labels.begin(), table.labels.end(), label_value)) {
      for (const std::string& label : table.labels) {
        label_values_.push_back(label_value(label).value_or(0));
      }
    }
  }

  void write(Block block) final {
    for (size_t row = 0; row < block.rows && !label_values_.empty(); ++row) {
      double& label = *block.row(row);
      label = std::isnan(label) ? label : label_values_[static_cast<size_t>(label)];
    }
    append(block);
    rows_ += block.rows;
  }

 protected:
  virtual void append(Block block) = 0;

  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t width() const { return lists_[0].second.size(); }
  [[nodiscard]] const hdf5::NamedTexts& lists() const { return lists_; }

 private:
  hdf5::NamedTexts lists_;
  std::vector<double> label_values_;
  size_t rows_ = 0;
};

class Hdf5Writer final : public NumericWriter {
 public:
  Hdf5Writer(const std::filesystem::path& path, const OutputTable& table)
      : NumericWriter(table), file_(path) {
    file_.add_array("/predictions", width());
  }

  void append(Block block) override { file_.append(0, block); }
  void commit() override { file_.commit(lists()); }

 private:
  hdf5::ArrayFile file_;
};

class NpyWriter final : public NumericWriter {
 public:
  NpyWriter(const std::filesystem::path& path, const OutputTable& table)
      : NumericWriter(table), file_(path) {
    file_.write(npy_header(0, 0));
  }

  void append(Block block) override {
    file_.write(
        {reinterpret_cast<const char*>(block.values), block.rows * block.width * sizeof(double)});
  }

  void commit() override {
    file_.seek(0);
    file_.write(npy_header(rows(), width()));
    file_.commit();
  }

 private:
  AtomicFile file_;
};

class MatWriter final : public NumericWriter {
 public:
  MatWriter(std::filesystem::path path, const OutputTable& table)
      : NumericWriter(table), path_(std::move(path)) {}

  void append(Block block) override {
    constexpr double copies = 4;  // This one, the transposed one, matio's and the file's.
    if (const size_t count = values_.size() + block.rows * block.width;
        count > values_.capacity()) {
      if (const double bytes = copies * static_cast<double>(count * sizeof(double));
          bytes > usable_memory()) {
        throw InputError(
            shown(path_),
            fmt::format(
                "a MAT file is built in memory, which takes {} for its first {}, and {} is free",
                format_bytes(bytes), count_of(rows() + block.rows, "row"),
                format_bytes(usable_memory())),
            "Use an .h5 file, and h5read.");
      }
      values_.reserve(count + count / 4);
    }
    values_.insert(values_.end(), block.values, block.row(block.rows));
  }

  void commit() override {
    MatlabValue matrix{MatlabValue::numbers, rows(), width(), std::vector<double>(values_.size())};
    for (size_t i = 0; i < values_.size(); ++i) {
      matrix.values[i] = values_[i % rows() * width() + i / rows()];
    }
    values_ = std::vector<double>();
    MatlabVariables variables;
    variables.emplace_back("predictions", std::move(matrix));
    for (const auto& [name, texts] : lists()) {
      MatlabValue list{MatlabValue::cell, 1, texts.size()};
      for (const std::string& text : texts) {
        list.cells.push_back({.kind = MatlabValue::text, .utf8 = text});
      }
      variables.emplace_back(name.c_str(), std::move(list));
    }
    write_atomically(path_, encode_mat(variables, path_));
  }

 private:
  std::filesystem::path path_;
  std::vector<double> values_;
};

// Turns labels into numbers for another writer.
class NumberingWriter final : public NumericWriter {
 public:
  NumberingWriter(const OutputTable& table, std::unique_ptr<TableWriter> file)
      : NumericWriter(table), file_(std::move(file)) {}

  void append(Block block) override { file_->write(block); }
  void commit() override { file_->commit(); }

 private:
  std::unique_ptr<TableWriter> file_;
};

}  // namespace

std::string csv_cell(const std::string& text) {
  const bool is_formula =
      text.find_first_of("=+-@\t\r") == 0 && text.size() > 1 && !label_value(text);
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
    return std::make_unique<Hdf5Writer>(path, table);
  }
  if (extension == ".mat") {
    return std::make_unique<MatWriter>(path, table);
  }
  if (extension == ".npy") {
    return std::make_unique<NpyWriter>(path, table);
  }
  if (extension == ".nc") {
    return std::make_unique<NumberingWriter>(table, create_netcdf(path, table));
  }
  if (extension == ".parquet") {
    const bool has_words = !std::ranges::all_of(
        table.labels, [](const auto& label) { return label_value(label).has_value(); });
    return has_words
               ? create_parquet(path, table)
               : std::make_unique<NumberingWriter>(table, create_parquet(path, {table.columns}));
  }
  throw InputError(shown(path), "its extension names no format that can be written",
                   "End the name with .csv, .h5, .mat, .npy, .nc or .parquet.");
}

}  // namespace mlptrain
