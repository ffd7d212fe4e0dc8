#include "data/row_files.hpp"

#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

[[noreturn]] void refuse_changed(const std::string& file) {
  throw InputError(file, "it has changed since the run started",
                   "Restore it, and leave the data alone while a run reads it.");
}

}  // namespace

void Catalog::require_unchanged(const Part& part) const {
  for (const std::filesystem::path& file : part.files) {
    std::error_code error;  // A file that is gone gets another stamp.
    const std::pair stamp(std::filesystem::file_size(file, error),
                          std::filesystem::last_write_time(file, error));
    if (stamps.try_emplace(file, stamp).first->second != stamp) {
      refuse_changed(file.string());
    }
  }
}

RowFiles::RowFiles(std::vector<Part> parts, const Catalog& catalog)
    : parts_(std::move(parts)), catalog_(catalog), vocabulary_(vocabulary_of(catalog.schema)) {}

void RowFiles::read(const RowRanges& selection, Range rows, float* out) {
  selection.for_each_run(rows, [&](size_t, Range run) {
    catalog_.files.for_each_run(run, [&](size_t part, Range in_file) {
      open(part, in_file).read_stored(in_file, catalog_.storage, out, room_);
      out += in_file.size() * catalog_.storage.size();
    });
  });
  if (reader_) {
    catalog_.require_unchanged(parts_[open_part_]);
  }
}

RowReader& RowFiles::open(size_t part, Range rows) {
  if (!reader_ || part != open_part_) {
    if (reader_) {
      catalog_.require_unchanged(parts_[open_part_]);
    }
    catalog_.require_unchanged(parts_[part]);
    reader_.reset();
    reader_.emplace(std::vector{parts_[part]}, Sources(parts_[part]), catalog_.schema,
                    RowOptions{.weights = catalog_.weights, .trains = false}, &vocabulary_);
    open_part_ = part;
  }
  if (!reader_->can_seek() || reader_->announced_rows().value_or(0) < rows.end) {
    refuse_changed(reader_->file());
  }
  return *reader_;
}

}  // namespace mlptrain
