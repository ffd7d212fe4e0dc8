#include "column_cursor.hpp"

#include <arrow/util/float16.h>
#include <parquet/metadata.h>

#include <cmath>

namespace mlptrain::parquet_helper {
namespace {

// A decimal's digits are a big-endian integer in two's complement.
double from_big_endian(std::span<const std::uint8_t> bytes) {
  const bool is_negative = !bytes.empty() && bytes[0] >= 128;
  double size = 0;
  for (const std::uint8_t byte : bytes) {
    size = 256 * size + (is_negative ? 255 - byte : byte);
  }
  return is_negative ? -size - 1 : size;
}

}  // namespace

Kind kind_of(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& meaning = *column.logical_type();
  const parquet::Type::type type = column.physical_type();
  if (meaning.is_date() || meaning.is_time() || meaning.is_timestamp() ||
      type == parquet::Type::INT96) {
    return Kind::time;
  }
  if (type == parquet::Type::BOOLEAN) {
    return Kind::boolean;
  }
  if (type == parquet::Type::FLOAT || meaning.is_float16()) {
    return Kind::float32;
  }
  const bool has_bytes =
      type == parquet::Type::BYTE_ARRAY || type == parquet::Type::FIXED_LEN_BYTE_ARRAY;
  return has_bytes && !meaning.is_decimal() ? Kind::words : Kind::number;
}

double Words::index_of(std::string word) {
  const auto [entry, is_new] = indices_.try_emplace(word, all_.size());
  if (is_new) {
    all_.push_back(std::move(word));
  }
  return static_cast<double>(entry->second);
}

ColumnCursor::ColumnCursor(parquet::RowGroupReader& group, int column) {
  std::unique_ptr<parquet::PageReader> pages = group.GetColumnPageReader(column);
  pages->set_data_page_filter([this](const parquet::DataPageStats& page) {
    position_ = page_end_;
    page_end_ += page.num_values;
    return page_end_ <= wanted_;
  });
  reader_ =
      parquet::ColumnReader::Make(group.metadata()->schema()->Column(column), std::move(pages));
}

template <class Type>
void ColumnCursor::read_as(std::int64_t first_row, std::span<double> cells, const auto& to_cell) {
  auto& reader = static_cast<parquet::TypedColumnReader<Type>&>(*reader_);
  const std::int16_t present = reader.descr()->max_definition_level();
  constexpr std::int64_t batch = 1024;
  std::array<typename Type::c_type, batch> values;
  std::array<std::int16_t, batch> levels{};
  for (wanted_ = first_row; !cells.empty();) {
    if (!reader.HasNext()) {  // At the end of a page, this moves on to the one that is wanted.
      throw parquet::ParquetException("a column ends before its row group");
    }
    const bool is_early = position_ < wanted_;
    const std::int64_t most = std::min(batch, is_early ? wanted_ - position_ : std::ssize(cells));
    std::int64_t stored = 0;
    const std::int64_t rows =
        reader.ReadBatch(most, levels.data(), nullptr, values.data(), &stored);
    if (rows <= 0) {
      throw parquet::ParquetException("a page has no values");
    }
    position_ += rows;
    for (std::int64_t row = 0, next = 0; !is_early && row < rows; ++row) {
      cells[row] = levels[row] == present && next < stored ? to_cell(values[next++]) : NAN;
    }
    cells = cells.subspan(is_early ? 0 : rows);
  }
}

void ColumnCursor::read(std::int64_t first_row, std::span<double> cells, Words& words) {
  const parquet::ColumnDescriptor& column = *reader_->descr();
  const parquet::LogicalType& meaning = *column.logical_type();
  const double divisor = meaning.is_decimal() ? std::pow(10.0, column.type_scale()) : 1;
  const bool is_unsigned = column.sort_order() == parquet::SortOrder::UNSIGNED;
  const auto from_integer = [&]<class Integer>(Integer value) {
    return (is_unsigned ? static_cast<double>(std::make_unsigned_t<Integer>(value))
                        : static_cast<double>(value)) /
           divisor;
  };
  const auto from_bytes = [&](const std::uint8_t* start, size_t size) -> double {
    return meaning.is_decimal()   ? from_big_endian({start, size}) / divisor
           : meaning.is_float16() ? arrow::util::Float16::FromLittleEndian(start).ToDouble()
                                  : words.index_of({start, start + size});
  };
  switch (column.physical_type()) {
    case parquet::Type::DOUBLE:
      return read_as<parquet::DoubleType>(first_row, cells, std::identity());
    case parquet::Type::FLOAT:
      return read_as<parquet::FloatType>(first_row, cells, [](double value) { return value; });
    case parquet::Type::INT32:
      return read_as<parquet::Int32Type>(first_row, cells, from_integer);
    case parquet::Type::INT64:
      return read_as<parquet::Int64Type>(first_row, cells, from_integer);
    case parquet::Type::INT96:
      return read_as<parquet::Int96Type>(first_row, cells, [](const parquet::Int96& time) {
        return static_cast<double>(parquet::Int96GetNanoSeconds(time));
      });
    case parquet::Type::BOOLEAN:
      return read_as<parquet::BooleanType>(first_row, cells,
                                           [](bool value) { return value ? 1.0 : 0.0; });
    case parquet::Type::BYTE_ARRAY:
      return read_as<parquet::ByteArrayType>(
          first_row, cells, [&](const auto& value) { return from_bytes(value.ptr, value.len); });
    default:
      return read_as<parquet::FLBAType>(first_row, cells, [&](const auto& value) {
        return from_bytes(value.ptr, column.type_length());
      });
  }
}

}  // namespace mlptrain::parquet_helper
