#include "data/table.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "data/permutation.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

void Table::append(RowReader& reader, double budget) {
  reserve(rows_ + reader.announced_rows().value_or(0), reader.file());
  for (Block block = reader.next(); block.rows > 0; block = reader.next()) {
    if (origins_.empty()) {
      origins_ = choose_origins(block, centred_);
    }
    if (budget > 0 && static_cast<double>((rows_ + block.rows) * width_ * sizeof(float)) > budget) {
      throw InputError(
          reader.file(),
          fmt::format("the rows outgrow data.memory_budget, {}, and only HDF5 can be streamed",
                      format_bytes(budget)),
          "Turn each file into HDF5 with mlptrain convert, or raise the budget.");
    }
    if ((rows_ + block.rows) * width_ > values_.size()) {
      reserve(rows_ + block.rows + rows_ / 8, reader.file());
    }
    for (size_t row = 0; row < block.rows; ++row) {
      const double* from = block.row(row);
      float* to = view().row(rows_++);
      for (size_t column = 0; column < width_; ++column) {
        to[column] = static_cast<float>(from[column] - origins_[column]);
      }
    }
  }
}

// The median of the first rows, so that one wild value cannot cost a column its precision.
std::vector<double> choose_origins(Block block, size_t centred) {
  std::vector<double> origins(block.width);
  std::vector<double> sample(std::min<size_t>(block.rows, 15));
  for (size_t column = 0; column < centred; ++column) {
    for (size_t row = 0; row < sample.size(); ++row) {
      sample[row] = block.row(row)[column];
    }
    std::sort(sample.begin(), sample.end());
    origins[column] = sample[sample.size() / 2];
  }
  return origins;
}

void Table::thin_out(size_t first, size_t count) {
  const Range all{first, rows_};
  for (size_t kept = 0; kept < count; ++kept) {
    std::memmove(view().row(first + kept), view().row(share(all, {kept, count}).begin),
                 width_ * sizeof(float));
  }
  rows_ = first + count;
}

void Table::reserve(size_t rows, const std::string& file) {
  const double bytes = static_cast<double>(rows) * static_cast<double>(width_ * sizeof(float));
  const double room = usable_memory() + static_cast<double>(rows_ * width_ * sizeof(float));
  if (bytes > room) {
    throw InputError(
        file,
        fmt::format("{} of {} need {}, and {} of memory is free", count_of(rows, "row"),
                    count_of(width_, "column"), format_bytes(bytes), format_bytes(room)),
        "Stream HDF5 files under data.memory_budget, or spread them over nodes with data.shards.");
  }
  values_.resize(std::max(values_.size(), rows * width_));
}

void Table::hold_out(size_t count, std::uint64_t seed) {
  const Permutation permutation(rows_, Random(seed, Stream::split));
  const TableView all = view();
  std::vector<float> held;
  held.reserve(count * width_);
  size_t kept = 0;
  for (size_t row = 0; row < rows_ && count > 0; ++row) {
    if (permutation(row) < count) {
      held.insert(held.end(), all.row(row), all.row(row + 1));
    } else {
      std::memmove(all.row(kept++), all.row(row), width_ * sizeof(float));
    }
  }
  std::copy(held.begin(), held.end(), all.row(kept));
}

Buffer Table::release() && {
  values_.resize(rows_ * width_);
  return std::move(values_);
}

}  // namespace mlptrain
