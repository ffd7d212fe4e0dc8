#include "formats/matrix_reader.hpp"

#include <fmt/format.h>
#include <cmath>
#include <numeric>
#include "base/machine.hpp"
#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

bool is_matrix(const Field& field) {
  return !field.is_auxiliary && !field.is_text && field.width > 1 && field.rows != 1;
}

size_t find_array(const Source& source, const std::string& name) {
  const std::vector<Field>& fields = source.fields();
  const auto bare = [](std::string_view path) { return path.substr(path.starts_with('/')); };
  std::vector<std::string> names;
  std::vector<size_t> found;
  for (size_t i = 0; i < fields.size(); ++i) {
    names.push_back(fields[i].name);
    if (name.empty() ? is_matrix(fields[i]) || fields.size() == 1 : bare(names[i]) == bare(name)) {
      found.push_back(i);
    }
  }
  if (found.size() == 1) {
    return found.front();
  }
  if (name.empty()) {
    throw InputError(source.name(), fmt::format("any of {} could be the matrix", quote_list(names)),
                     "Name one with --array.");
  }
  throw InputError(source.name(), "it has no array " + quote(name),
                   fmt::format("{}It has {}.", suggestion(name, names), quote_list(names)));
}

}  // namespace

MatrixReader::MatrixReader(Source& source, const std::string& array, const ReadOptions& options)
    : source_(source) {
  const auto is_column = [](const Field& field) { return field.width == 1; };
  if (array.empty() && std::ranges::all_of(source.fields(), is_column)) {
    choose_columns();
  } else {
    choose_array(array);
  }

  const Field& first = source.fields()[picks_.front().field];
  const size_t rows = first.rows ? *first.rows : hold_all();
  if (rows == 0 || width_ == 0) {
    throw InputError(source.name(), "the matrix is empty", "Give at least one row and one column.");
  }
  shape_ = {rows, width_};
  if (picks_.size() > 1 || first.shape.size() < 2 || !options.sample_dims.empty()) {
    return;
  }
  shape_ = first.shape;
  if (options.samples == Samples::columns) {
    std::rotate(shape_.begin(), shape_.end() - 1, shape_.end());
  } else if (rows != shape_.front() || std::accumulate(shape_.begin() + 1, shape_.end(), size_t{1},
                                                       std::multiplies()) != width_) {
    transpose_back(rows);
  }
}

// A source reads a very wide array along its last axis unasked, which would be another matrix.
void MatrixReader::transpose_back(size_t rows) {
  require_memory(2.0 * sizeof(double) * static_cast<double>(rows) * static_cast<double>(width_));
  hold_all();
  std::vector<double> turned(rows * width_);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < width_; ++column) {
      turned[column * rows + row] = held_[row * width_ + column];
    }
  }
  held_ = std::move(turned);
}

void MatrixReader::choose_columns() {
  const std::vector<Field>& fields = source_.fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!fields[i].is_auxiliary || fields.size() == 1) {
      picks_.push_back({i, {0, 1}, width_++});
      is_float32_ = is_float32_ && fields[i].is_float32;
    }
  }
  const auto is_odd = [&](const ColumnSlice& pick) {
    return fields[pick.field].rows != fields[picks_.front().field].rows;
  };
  if (picks_.empty() || std::ranges::any_of(picks_, is_odd)) {
    throw InputError(source_.name(), "its arrays do not form one matrix", "Name one with --array.");
  }
}

void MatrixReader::choose_array(const std::string& name) {
  const size_t index = find_array(source_, name);
  const Field& field = source_.fields()[index];
  picks_ = {{index, {0, field.width}, 0}};
  width_ = field.width;
  is_float32_ = field.is_float32;
  sparse_ = source_.sparse(index);
  for (size_t row = 0; sparse_ != nullptr && row < sparse_->rows; ++row) {
    for (size_t entry = sparse_->starts[row]; entry < sparse_->starts[row + 1]; ++entry) {
      if (!std::isfinite(sparse_->values[entry])) {
        refuse(fmt::format("{}, row {}", source_.name(), row + 1), sparse_->indices[entry],
               sparse_->values[entry]);
      }
    }
  }
}

size_t MatrixReader::hold_all() {
  for (size_t rows = 0;;) {
    held_.resize((rows + block_rows(width_)) * width_);
    const size_t added = read_checked({held_.data() + rows * width_, block_rows(width_), width_});
    if (added == 0) {
      return rows;
    }
    rows += added;
  }
}

void MatrixReader::require_memory(double bytes) const {
  if (const double room = usable_memory(); bytes > room) {
    throw InputError(
        source_.name(),
        fmt::format("the work needs at least {} of memory on a rank, and {} is free",
                    format_bytes(bytes), format_bytes(room)),
        "Ask for more memory, spread a dense matrix over more nodes, or make it smaller.");
  }
}

void MatrixReader::refuse(const std::string& place, size_t column, double value) const {
  std::string what = std::isnan(value) ? "missing or NaN" : "infinite";
  if (std::isinf(value) && source_.first_text()) {
    what = quote(*source_.first_text());
  }
  const std::string where = source_.has_header()
                                ? quote(source_.fields()[picks_[column].field].name)
                                : std::to_string(column + 1);
  throw InputError(place, fmt::format("the value in column {} is {}", where, what),
                   "A matrix can hold only finite numbers, so replace or remove it.");
}

size_t MatrixReader::read_checked(Block block) {
  const size_t rows = source_.read(picks_, block);
  for (size_t i = 0; i < rows * width_; ++i) {
    if (!std::isfinite(block.values[i])) {
      refuse(source_.place(i / width_), i % width_, block.values[i]);
    }
  }
  return rows;
}

template <class T>
void MatrixReader::read(std::span<T> values) {
  const auto narrow = [](double value) { return static_cast<T>(value); };
  if (!held_.empty()) {
    std::ranges::transform(std::span(held_).subspan(next_, values.size()), values.begin(), narrow);
    next_ += values.size();
    return;
  }
  std::vector<double> block(std::min(values.size(), block_rows(width_) * width_));
  while (!values.empty()) {
    const size_t rows =
        read_checked({block.data(), std::min(block.size(), values.size()) / width_, width_});
    if (rows == 0) {
      throw InputError(source_.name(), "it ends before its last row", "Copy or write it again.");
    }
    std::ranges::transform(std::span(block).first(rows * width_), values.begin(), narrow);
    values = values.subspan(rows * width_);
  }
}

template void MatrixReader::read(std::span<float>);
template void MatrixReader::read(std::span<double>);

}  // namespace mlptrain
