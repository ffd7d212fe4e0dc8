#include "data/row_reader.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

// Any two such values still differ by a float32.
constexpr double largest_value = 1e38;

std::string describe_cell(const std::optional<std::string>& text, double value) {
  if (text && std::isnan(value)) {
    return text->empty() ? "is empty"
                         : fmt::format("holds {}, which is not a number", quote(*text));
  }
  return std::isnan(value) ? "is NaN" : fmt::format("is {}, which is too large for float32", value);
}

}  // namespace

RowReader::RowReader(std::vector<Part> parts, Sources first, Schema schema, bool with_targets,
                     Classes* classes)
    : parts_(std::move(parts)),
      sources_(std::move(first)),
      schema_(std::move(schema)),
      with_targets_(with_targets),
      classes_(with_targets ? classes : nullptr),
      inputs_(total_width(schema_.inputs)),
      width_(inputs_ + (with_targets ? total_width(schema_.targets) : 0)) {
  begin_part();
}

std::optional<size_t> RowReader::announced_rows() const {
  return sources_.data->fields()[picks_.inputs.front().field].rows;
}

Block RowReader::next(size_t most_rows) {
  Block block = make_block(std::min(most_rows, block_rows(width_)));
  size_t rows = read_part(block);
  while (rows == 0 && part_ + 1 < parts_.size()) {
    sources_ = Sources(parts_[++part_]);
    begin_part();
    rows = read_part(block);
  }
  block.rows = rows;
  return block;
}

void RowReader::read_centred(Range rows, std::span<const double> origins, float* out,
                             std::vector<float>& room) {
  const size_t most = block_rows(width_);
  for (size_t first = rows.begin; first < rows.end; first += most, out += most * width_) {
    const Range some{first, std::min(rows.end, first + most)};
    if (read_centred_directly(some, origins, out, room)) {
      continue;
    }
    sources_.data->seek(first);
    sources_.of_targets().seek(first);
    read_part(make_block(some.size()));
    for (size_t at = 0; at < some.size() * width_; at += width_) {
      for (size_t column = 0; column < width_; ++column) {
        out[at + column] = static_cast<float>(values_[at + column] - origins[column]);
      }
    }
  }
}

// The same values without the detour through double, which is most of the cost. It gives up on
// anything unusual, and the slow way then finds the words for it.
bool RowReader::read_centred_directly(Range rows, std::span<const double> origins, float* out,
                                      std::vector<float>& room) {
  const std::vector<float> narrow(origins.begin(), origins.end());
  const auto copy = [&](Source& source, const std::vector<Pick>& picks) {
    int faults = 0;
    for (const Pick& pick : picks) {
      const size_t width = source.fields()[pick.field].width;
      room.resize(std::max(room.size(), rows.size() * width));
      const bool is_loaded = &pick != picks.data() && (&pick - 1)->field == pick.field;
      if (!is_loaded && !source.read_float32(pick.field, rows, room.data())) {
        return false;
      }
      for (size_t row = 0; row < rows.size(); ++row) {
        const float* from = &room[row * width + pick.columns.begin];
        float* to = out + row * width_ + pick.slot;
        for (size_t i = 0; i < pick.columns.size(); ++i) {
          faults |= std::abs(from[i]) < static_cast<float>(largest_value) ? 0 : 1;
          to[i] = from[i] - narrow[pick.slot + i];
        }
      }
    }
    return faults == 0;
  };
  if (!std::equal(origins.begin(), origins.end(), narrow.begin()) ||
      !copy(*sources_.data, data_picks_) ||
      (sources_.targets && !copy(*sources_.targets, picks_.targets))) {
    return false;
  }
  for (size_t row = 0; classes_ != nullptr && row < rows.size(); ++row) {
    float& label = out[row * width_ + inputs_];
    const auto known = index_of_cell_.find(label);
    if (known == index_of_cell_.end()) {
      return false;
    }
    label = static_cast<float>(known->second);
  }
  return true;
}

Block RowReader::make_block(size_t rows) {
  values_.resize(std::max(values_.size(), rows * width_));
  return {values_.data(), rows, width_};
}

void RowReader::begin_part() {
  picks_ = locate(schema_, sources_, with_targets_);
  if (classes_ != nullptr) {
    picks_.targets.front().as_word = true;
  }
  data_picks_ = picks_.inputs;
  if (!sources_.targets) {
    data_picks_.insert(data_picks_.end(), picks_.targets.begin(), picks_.targets.end());
  }
  index_of_cell_.clear();
  rows_of_part_ = 0;
  if (sources_.targets && with_targets_) {
    const std::optional<size_t> rows = announced_rows();
    const std::optional<size_t> target_rows =
        sources_.targets->fields()[picks_.targets.front().field].rows;
    if (rows && target_rows) {
      require_same_length(*rows, *target_rows);
    }
  }
}

void RowReader::require_same_length(size_t rows, size_t target_rows) const {
  if (target_rows != rows) {
    const Source& shorter = target_rows < rows ? *sources_.targets : *sources_.data;
    const Source& longer = target_rows < rows ? *sources_.data : *sources_.targets;
    throw InputError(shorter.name(),
                     fmt::format("it has {}, but {} has more",
                                 count_of(std::min(rows, target_rows), "row"), longer.name()),
                     "Give one row of targets for each row of inputs.");
  }
}

size_t RowReader::read_part(Block block) {
  const size_t rows = sources_.data->read(data_picks_, block);
  if (sources_.targets) {
    require_same_length(rows_of_part_ + rows,
                        rows_of_part_ + sources_.targets->read(picks_.targets, block));
  }
  rows_of_part_ += rows;
  if (rows_of_part_ == 0) {
    throw InputError(file(), "it has no rows of data", "Give a file with at least one sample.");
  }

  block.rows = rows;
  check(*sources_.data, block, {0, sources_.targets ? inputs_ : width_});
  if (sources_.targets) {
    check(*sources_.targets, block, {inputs_, width_});
  }
  if (classes_ != nullptr) {
    index_labels(sources_.of_targets(), block);
  }
  return rows;
}

void RowReader::check(const Source& source, Block block, Range slots) const {
  const auto is_bad = [](double value) { return !(std::abs(value) <= largest_value); };
  for (size_t row = 0; row < block.rows; ++row) {
    const double* values = block.row(row);
    const size_t slot = std::find_if(values + slots.begin, values + slots.end, is_bad) - values;
    if (slot == slots.end) {
      continue;
    }
    const bool is_input = slot < inputs_;
    const std::string name = is_input ? column_names(schema_.inputs)[slot]
                                      : column_names(schema_.targets)[slot - inputs_];
    const char* other_way = is_input ? ", or leave the column out of data.inputs"
                            : classes_ == nullptr && source.first_text()
                                ? ". If the targets are classes, set train.loss = \"cross_entropy\""
                                : "";
    throw InputError(
        source.place(row),
        fmt::format("column {} {}", quote(name), describe_cell(source.first_text(), values[slot])),
        fmt::format("Correct the value or remove the row{}.", other_way));
  }
}

void RowReader::index_labels(const Source& source, Block block) {
  for (size_t row = 0; row < block.rows; ++row) {
    double& cell = block.row(row)[inputs_];
    const auto [entry, is_new] = index_of_cell_.try_emplace(cell, 0);
    if (is_new) {
      const std::string label = source.words() != nullptr
                                    ? (*source.words())[static_cast<size_t>(cell)]
                                    : fmt::format("{}", cell);
      const std::optional<size_t> index = classes_->index_of(label);
      if (!index && classes_->is_closed()) {
        throw InputError(source.place(row),
                         fmt::format("the class {} is not in the training data", quote(label)),
                         fmt::format("The classes are {}.", quote_list(classes_->labels())));
      }
      if (!index) {
        throw InputError(source.place(row),
                         fmt::format("the target has over {} classes", with_commas(Classes::limit)),
                         "For a quantity, set train.loss = \"mse\".");
      }
      entry->second = static_cast<double>(*index);
    }
    cell = entry->second;
  }
}

}  // namespace mlptrain
