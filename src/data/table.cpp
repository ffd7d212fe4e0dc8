#include "data/table.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "data/permutation.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

void Table::append(RowReader& reader) {
  reserve(rows_ + reader.announced_rows().value_or(0), reader.file());
  for (Block block = reader.next(); block.rows > 0; block = reader.next()) {
    if (origins_.empty()) {
      choose_origins(block);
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
void Table::choose_origins(Block block) {
  origins_.assign(width_, 0);
  std::vector<double> sample(std::min<size_t>(block.rows, 15));
  for (size_t column = 0; column < centred_; ++column) {
    for (size_t row = 0; row < sample.size(); ++row) {
      sample[row] = block.row(row)[column];
    }
    std::sort(sample.begin(), sample.end());
    origins_[column] = sample[sample.size() / 2];
  }
}

void Table::reserve(size_t rows, const std::string& file) {
  const double bytes = static_cast<double>(rows) * static_cast<double>(width_ * sizeof(float));
  const double room = usable_memory() + static_cast<double>(rows_ * width_ * sizeof(float));
  if (bytes > room) {
    throw InputError(
        file,
        fmt::format("{} of {} need {}, and {} of memory is free", count_of(rows, "row"),
                    count_of(width_, "column"), format_bytes(bytes), format_bytes(room)),
        "Use fewer rows or columns, or a machine with more memory.");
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
