#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "data/source.hpp"

namespace mlptrain {

struct OutputColumn {
  std::string name;
  int digits = 9;  ///< Enough for any float32.
};

/// Some columns as one variable, for a format that has those.
struct OutputArray {
  std::string name;
  std::string title;
  Dimensions dims;              ///< After those of the rows.
  std::vector<size_t> columns;  ///< In C order.
};

/// What a file of predictions holds.
struct OutputTable {
  std::vector<OutputColumn> columns;
  /// If there are any, the first column holds indices into these.
  std::vector<std::string> labels;
  std::vector<OutputArray> arrays;
  Dimensions row_dims;                                  ///< If the rows run over named dimensions,
  std::vector<std::filesystem::path> coordinate_files;  ///< whose coordinates these files have.
};

/// Takes blocks of rows, which it may change. The file appears, whole, at `commit`.
class TableWriter {
 public:
  virtual ~TableWriter() = default;
  virtual void write(Block block) = 0;
  virtual void commit() = 0;
};

/// The extension chooses the format.
std::unique_ptr<TableWriter> create_table(const std::filesystem::path& path, OutputTable table);

/// For `create_table`. It writes labels as it gets them.
std::unique_ptr<TableWriter> create_netcdf(const std::filesystem::path& path, OutputTable table);

std::unique_ptr<TableWriter> create_parquet(const std::filesystem::path& path,
                                            const OutputTable& table);

/// A user's text as a CSV cell that a spreadsheet will not take for a formula.
std::string csv_cell(const std::string& text);

/// Streams all of a source into an HDF5 file that reads as the same columns. Returns its rows.
size_t convert_to_hdf5(Source& source, const std::filesystem::path& output);

}  // namespace mlptrain
