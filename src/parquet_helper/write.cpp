#include <arrow/io/file.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <cmath>

#include "tasks.hpp"

namespace mlptrain::parquet_helper {
namespace {

constexpr size_t cells_per_group = size_t{1} << 22;

auto schema_of(const Layout& layout) {
  using parquet::schema::PrimitiveNode;
  parquet::schema::NodeVector columns;
  for (const std::string& name : layout.names) {
    const bool has_words = columns.empty() && !layout.labels.empty();
    columns.push_back(PrimitiveNode::Make(
        name, parquet::Repetition::OPTIONAL,
        has_words ? parquet::LogicalType::String() : parquet::LogicalType::None(),
        has_words ? parquet::Type::BYTE_ARRAY : parquet::Type::DOUBLE));
  }
  return std::static_pointer_cast<parquet::schema::GroupNode>(
      parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, columns));
}

// `cells` is [row][column]. NaN becomes null.
template <class Type>
void write_column(parquet::RowGroupWriter& group, std::span<const double> cells, size_t column,
                  const auto& to_value) {
  std::vector<std::int16_t> levels;
  std::vector<typename Type::c_type> values;
  for (size_t at = column; at < cells.size(); at += group.num_columns()) {
    if (levels.emplace_back(std::isnan(cells[at]) ? 0 : 1) == 1) {
      values.push_back(to_value(cells[at]));
    }
  }
  static_cast<parquet::TypedColumnWriter<Type>*>(group.NextColumn())
      ->WriteBatch(std::ssize(levels), levels.data(), nullptr, values.data());
}

void write_group(parquet::RowGroupWriter& group, const Layout& layout,
                 std::span<const double> cells) {
  for (size_t column = 0; column < layout.names.size(); ++column) {
    if (column == 0 && !layout.labels.empty()) {
      write_column<parquet::ByteArrayType>(group, cells, column, [&](double index) {
        return parquet::ByteArray(layout.labels.at(static_cast<size_t>(index)));
      });
    } else {
      write_column<parquet::DoubleType>(group, cells, column, std::identity());
    }
  }
}

}  // namespace

void write_file(const Channel& channel) {
  const auto layout = channel.receive<Layout>();
  PARQUET_ASSIGN_OR_THROW(const auto stream, arrow::io::FileOutputStream::Open(layout.path));
  const auto file = parquet::ParquetFileWriter::Open(stream, schema_of(layout),
                                                     parquet::WriterProperties::Builder()
                                                         .compression(parquet::Compression::SNAPPY)
                                                         ->enable_page_checksum()
                                                         ->build());
  std::vector<double> cells;
  for (size_t rows = 1; rows > 0;) {
    rows = channel.receive<size_t>();
    cells.resize(cells.size() + rows * layout.names.size());
    channel.receive_bytes(
        std::as_writable_bytes(std::span(cells).last(rows * layout.names.size())));
    if (cells.size() >= (rows > 0 ? cells_per_group : 1)) {
      write_group(*file->AppendRowGroup(), layout, cells);
      cells.clear();
    }
  }
  file->Close();
  PARQUET_THROW_NOT_OK(stream->Close());
  channel.send(Reply());
}

}  // namespace mlptrain::parquet_helper
