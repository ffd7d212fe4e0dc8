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
      width_(inputs_ + (with_targets ? total_width(schema_.targets) : 0)),
      values_(block_rows(width_) * width_) {
  begin_part();
}

std::optional<size_t> RowReader::announced_rows() const {
  return sources_.data->fields()[picks_.inputs.front().field].rows;
}

Block RowReader::next() {
  Block block{values_.data(), values_.size() / width_, width_};
  size_t rows = read_part(block);
  while (rows == 0 && part_ + 1 < parts_.size()) {
    sources_ = Sources(parts_[++part_]);
    begin_part();
    rows = read_part(block);
  }
  block.rows = rows;
  return block;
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
}

size_t RowReader::read_part(Block block) {
  const size_t rows = sources_.data->read(data_picks_, block);
  if (sources_.targets) {
    const size_t target_rows = sources_.targets->read(picks_.targets, block);
    if (target_rows != rows) {
      const Source& shorter = target_rows < rows ? *sources_.targets : *sources_.data;
      const Source& longer = target_rows < rows ? *sources_.data : *sources_.targets;
      throw InputError(
          shorter.name(),
          fmt::format("it has {}, but {} has more",
                      count_of(rows_of_part_ + std::min(rows, target_rows), "row"), longer.name()),
          "Give one row of targets for each row of inputs.");
    }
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
