#include "data/row_files.hpp"

#include "mlptrain/error.hpp"

namespace mlptrain {

RowFiles::RowFiles(std::vector<Part> parts, const Catalog& catalog)
    : parts_(std::move(parts)), catalog_(catalog), vocabulary_(vocabulary_of(catalog.schema)) {}

void RowFiles::read(const RowRanges& selection, Range rows, float* out) {
  selection.for_each_run(rows, [&](size_t, Range run) {
    catalog_.files.for_each_run(run, [&](size_t part, Range in_file) {
      open(part, in_file).read_stored(in_file, catalog_.storage, out, room_);
      out += in_file.size() * catalog_.storage.size();
    });
  });
}

RowReader& RowFiles::open(size_t part, Range rows) {
  if (!reader_ || part != open_part_) {
    reader_.reset();
    reader_.emplace(std::vector{parts_[part]}, Sources(parts_[part]), catalog_.schema,
                    RowOptions{.weights = catalog_.weights, .trains = false}, &vocabulary_);
    open_part_ = part;
  }
  if (!reader_->can_seek() || reader_->announced_rows().value_or(0) < rows.end) {
    throw InputError(reader_->file(), "it has changed since the run started",
                     "Restore it, and leave the data alone while a run reads it.");
  }
  return *reader_;
}

}  // namespace mlptrain
