#include "data/table.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include <cmath>
#include "base/machine.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {

Table::Table(size_t width, size_t centred, size_t derivatives) : width_(width), centred_(centred) {
  for (size_t column = 0; column < width; ++column) {
    if (column < centred || column + derivatives >= width) {
      reaches_.emplace_hint(reaches_.end(), column, 0);
    }
  }
}

Table::Table(const Table& other)
    : width_(other.width_),
      centred_(other.centred_),
      rows_(other.rows_),
      values_(rows_ * width_),
      storage_(other.storage_),
      reaches_(other.reaches_) {
  std::copy_n(other.values_.data(), values_.size(), values_.data());
}

void Table::append(RowReader& reader, double budget, double sampled_share) {
  reserve(rows_ + (sampled_share < 1 ? 0 : reader.announced_rows().value_or(0)), reader.file());
  const Random random(0, Stream::split);
  size_t seen = 0;
  for (Block block = reader.next(); block.rows > 0; block = reader.next()) {
    if (storage_.size() == 0) {
      storage_ = Storage(block, centred_);
    }
    adapt_units(block);
    const bool has_units = storage_.has_units();
    if (budget > 0 && static_cast<double>((rows_ + block.rows) * width_ * sizeof(float)) > budget) {
      throw InputError(
          reader.file(),
          fmt::format("the rows outgrow data.memory_budget, {}, and cannot be streamed",
                      format_bytes(budget)),
          "Raise the budget. Only Parquet, NetCDF and HDF5 stream, the last of which mlptrain "
          "convert gives you, and "
          "only without text columns, data.missing, data.pca, data.bins, robust scaling, "
          "balanced classes or a stratified split.");
    }
    if ((rows_ + block.rows) * width_ > values_.size()) {
      reserve(rows_ + block.rows + rows_ / 8, reader.file());
    }
    for (size_t row = 0; row < block.rows; ++row) {
      if (sampled_share < 1 && random.uniform(seen++, 0, 1) >= sampled_share) {
        continue;
      }
      const double* from = block.row(row);
      float* to = view().row(rows_++);
      for (size_t column = 0; column < width_; ++column) {
        to[column] = static_cast<float>(from[column] - storage_.origins[column]);
      }
      for (size_t column = 0; has_units && column < width_; ++column) {
        to[column] = storage_.store(column, from[column]);
      }
    }
  }
}

// Once an input or a target has shown an ordinary size, the reader's limit keeps it in range.
void Table::adapt_units(Block block) {
  for (auto& [column, reach] : reaches_) {
    reach = std::max(reach, storage_.reach(block, column));
    const double unit = Storage::unit_for(reach);
    const double factor = std::exchange(storage_.units[column], unit) / unit;
    for (size_t row = 0; factor != 1 && row < rows_; ++row) {
      view().row(row)[column] = static_cast<float>(view().row(row)[column] * factor);
    }
  }
  std::erase_if(reaches_, [&](const auto& entry) {
    return entry.first < centred_ && entry.second > 0 && storage_.units[entry.first] == 1;
  });
}

void Table::subsample(size_t first, size_t count) {
  const Range all{first, rows_};
  for (size_t kept = 0; kept < count; ++kept) {
    std::memmove(view().row(first + kept), view().row(share(all, {kept, count}).begin),
                 width_ * sizeof(float));
  }
  rows_ = first + count;
}

void Table::reserve(size_t rows, const std::string& file) {
  const double bytes = static_cast<double>(rows) * static_cast<double>(width_ * sizeof(float));
  const double room = usable_memory() + static_cast<double>(values_.size() * sizeof(float));
  if (bytes > room) {
    throw InputError(
        file,
        fmt::format("{} of {} need {}, and {} of memory is free", count_of(rows, "row"),
                    count_of(width_, "column"), format_bytes(bytes), format_bytes(room)),
        "Stream HDF5 files under data.memory_budget, or spread them over nodes with data.shards.");
  }
  values_.resize(std::max(values_.size(), rows * width_));
}

void Table::hold_out(const std::vector<bool>& held) {
  const TableView all = view();
  std::vector<float> aside;
  aside.reserve(std::ranges::count(held, true) * width_);
  size_t kept = 0;
  for (size_t row = 0; row < rows_; ++row) {
    if (held[row]) {
      aside.insert(aside.end(), all.row(row), all.row(row + 1));
    } else {
      std::memmove(all.row(kept++), all.row(row), width_ * sizeof(float));
    }
  }
  std::copy(aside.begin(), aside.end(), all.row(kept));
}

void Table::renumber(size_t column, std::span<const size_t> moves) {
  for (size_t row = 0; row < rows_; ++row) {
    if (float& value = view().row(row)[column]; value + storage_.origins[column] >= 0) {
      value = static_cast<float>(moves[static_cast<size_t>(value + storage_.origins[column])]);
    } else {
      value += static_cast<float>(storage_.origins[column]);
    }
  }
  storage_.origins[column] = 0;
}

void Table::encode(const Variables& inputs, const std::string& file) {
  // Where each new column comes from, and which category it stands for.
  std::vector<std::pair<size_t, std::optional<float>>> makings;
  size_t column = 0;
  for (const Variable& variable : inputs) {
    for (size_t i = 0; i < variable.encoded_width(); ++i) {
      makings.push_back(variable.categories.empty()
                            ? std::pair(column + i, std::optional<float>())
                            : std::pair(column, std::optional(static_cast<float>(i))));
    }
    column += variable.width;
  }
  for (; column < width_; ++column) {
    makings.emplace_back(column, std::nullopt);
  }
  const size_t old_width = std::exchange(width_, makings.size());
  const Storage old_storage = std::exchange(storage_, {});
  for (const auto& [from, category] : makings) {
    storage_.origins.push_back(old_storage.origins[from]);
    storage_.units.push_back(old_storage.units[from]);
  }
  reserve(rows_, file);
  std::vector<float> old(old_width);
  for (size_t row = rows_; row-- > 0;) {
    std::copy_n(values_.data() + row * old_width, old_width, old.begin());
    float* to = view().row(row);
    for (const auto& [from, category] : makings) {
      *to++ = !category || std::isnan(old[from]) ? old[from] : old[from] == *category ? 1.0F : 0.0F;
    }
  }
}

void Table::fill_gaps(std::span<const double> values) {
  for (size_t row = 0; row < rows_; ++row) {
    for (size_t column = 0; column < values.size(); ++column) {
      if (float& value = view().row(row)[column]; std::isnan(value)) {
        value = storage_.store(column, values[column]);
      }
    }
  }
}

Buffer Table::release() && {
  values_.resize(rows_ * width_);
  return std::move(values_);
}

}  // namespace mlptrain
