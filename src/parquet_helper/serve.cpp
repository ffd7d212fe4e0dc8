#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "column_cursor.hpp"
#include "tasks.hpp"

namespace mlptrain::parquet_helper {
namespace {

// Names, and descriptions of ranges that are not stored.
nlohmann::json pandas_indices(const parquet::FileMetaData& file) {
  const auto& notes = file.key_value_metadata();
  const nlohmann::json pandas =
      nlohmann::json::parse(notes ? notes->Get("pandas").ValueOr("") : "", nullptr, false);
  return pandas.contains("index_columns") ? pandas["index_columns"] : nlohmann::json::array();
}

class OpenFile {
 public:
  explicit OpenFile(const std::string& path) {
    if (std::string start(4, '\0'); std::ifstream(path).read(start.data(), 4) && start == "PARE") {
      throw Encrypted();
    }
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();  // Otherwise a row group's column is read whole.
    properties.set_page_checksum_verification(true);
    file_ = parquet::ParquetFileReader::OpenFile(path, false, properties);
    if (file_->metadata()->is_encryption_algorithm_set()) {
      throw Encrypted();
    }
    for (int group = 0; group < file_->metadata()->num_row_groups(); ++group) {
      const std::int64_t rows = file_->metadata()->RowGroup(group)->num_rows();
      if (rows < 0 || rows > INT64_MAX - starts_.back()) {
        throw parquet::ParquetException("a row group has an impossible size");
      }
      starts_.push_back(starts_.back() + rows);
    }
  }

  Contents describe() {
    const parquet::SchemaDescriptor& schema = *file_->metadata()->schema();
    const nlohmann::json indices = pandas_indices(*file_->metadata());
    Contents contents{static_cast<size_t>(starts_.back())};
    for (int leaf = 0; leaf < schema.num_columns(); ++leaf) {
      const parquet::schema::Node& root = *schema.GetColumnRoot(leaf);
      if (leaf == 0 || schema.GetColumnRoot(leaf - 1) != &root) {
        leaves_.push_back(leaf);
        contents.columns.push_back(
            {root.name(),
             root.is_group() || root.is_repeated() ? Kind::nested : kind_of(*schema.Column(leaf)),
             std::count(indices.begin(), indices.end(), root.name()) > 0});
      }
    }
    return contents;
  }

  void read(size_t column, std::int64_t row, std::span<double> cells, Words& words) {
    while (!cells.empty()) {
      const auto group =
          static_cast<int>(std::ranges::upper_bound(starts_, row) - starts_.begin() - 1);
      CursorSlot& slot = slots_[column];
      if (!slot.cursor || slot.group != group || slot.cursor->position() > row - starts_[group]) {
        slot = {group, std::make_unique<ColumnCursor>(*file_->RowGroup(group), leaves_.at(column))};
      }
      const std::int64_t count = std::min(std::ssize(cells), starts_.at(group + 1) - row);
      slot.cursor->read(row - starts_[group], cells.first(count), words);
      cells = cells.subspan(count);
      row += count;
    }
  }

 private:
  struct CursorSlot {
    int group = 0;
    std::unique_ptr<ColumnCursor> cursor;
  };

  std::unique_ptr<parquet::ParquetFileReader> file_;
  std::vector<std::int64_t> starts_{0};  // Each row group's first row, and then the end.
  std::vector<int> leaves_;              // Parquet's number for each column
  std::map<size_t, CursorSlot> slots_;
};

}  // namespace

void serve_files(const Channel& channel) {
  std::unique_ptr<OpenFile> file;
  for (std::vector<double> cells;;) {
    const auto request = channel.receive<Request>();
    if (!request.path.empty()) {
      file = std::make_unique<OpenFile>(request.path);
      const Contents contents = file->describe();
      channel.send(Reply());
      channel.send(contents);
      continue;
    }
    cells.resize(request.rows * request.columns.size());
    Words words;
    for (size_t i = 0; i < request.columns.size(); ++i) {
      file->read(request.columns[i], static_cast<std::int64_t>(request.first_row),
                 std::span(cells).subspan(i * request.rows, request.rows), words);
    }
    channel.send(Reply());
    channel.send(words.all());
    channel.send_bytes(std::as_bytes(std::span(cells)));
  }
}

}  // namespace mlptrain::parquet_helper
