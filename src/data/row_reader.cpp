#include "data/row_reader.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <utility>
#include "base/setting_error.hpp"
#include "base/text.hpp"
#include "data/field_index.hpp"
#include "data/words.hpp"

namespace mlptrain {
namespace {

// Any two such values still differ by a float32.
constexpr double largest_value = 1e38;

bool is_usable(double value) {
  return std::abs(value) <= largest_value;
}

bool is_grouped_number(const std::string& text) {
  return text.find_first_not_of("+-0123456789., '") == std::string::npos &&
         text.find_first_of(".,") != std::string::npos;
}

}  // namespace

Vocabulary vocabulary_of(const Schema& schema, const TextInputs& text_inputs, bool classifies) {
  Vocabulary vocabulary;
  size_t slot = 0;
  for (const Variable& input : schema.inputs) {
    if (!input.categories.empty()) {
      vocabulary.emplace(slot, input.categories);
    } else if (const auto text = text_inputs.find(input.name); text != text_inputs.end()) {
      vocabulary.emplace(slot, text->second);
    }
    slot += input.width;
  }
  if (!schema.classes.empty()) {
    vocabulary.emplace(slot, schema.classes);
  } else if (classifies) {
    vocabulary.emplace(slot, Classes::limit);
  }
  return vocabulary;
}

size_t row_number(size_t kept, std::span<const size_t> dropped_rows) {
  const auto is_before = [&](const size_t& row) {
    return row - (&row - dropped_rows.data()) <= kept;
  };
  return 1 + kept + (std::ranges::partition_point(dropped_rows, is_before) - dropped_rows.begin());
}

void append_warnings(const ReadIssues& issues, const std::string& file, Missing missing,
                     std::vector<std::string>& warnings) {
  warnings.insert(warnings.end(), issues.warnings.begin(), issues.warnings.end());
  if (!issues.dropped_rows.empty()) {
    warnings.push_back(fmt::format("{}: dropped {} with missing values.", file,
                                   count_of(issues.dropped_rows.size(), "row")));
  }
  if (issues.rows_with_gaps > 0) {
    const std::string rows = count_of(issues.rows_with_gaps, "row");
    warnings.push_back(
        missing == Missing::mean
            ? fmt::format("{}: filled in the training mean for missing values in {}.", file, rows)
            : fmt::format("{}: predicted NaN for {} with missing values.", file, rows));
  }
  if (issues.unseen_words > 0) {
    warnings.push_back(
        fmt::format("{}: {} with a category that training never saw, such as {}. It counts as none "
                    "of the known ones.",
                    file, count_of(issues.unseen_words, "cell"), issues.first_unseen));
  }
}

RowReader::RowReader(std::vector<Part> parts, Sources first, Schema schema, RowOptions reading,
                     Vocabulary* vocabulary)
    : parts_(std::move(parts)),
      sources_(std::move(first)),
      schema_(std::move(schema)),
      reading_(std::move(reading)),
      vocabulary_(vocabulary),
      inputs_(total_width(schema_.inputs)),
      weight_slot_(inputs_ + (reading_.with_targets ? total_width(schema_.targets) : 0)),
      derivatives_slot_(weight_slot_ + (reading_.weights.empty() ? 0 : 1)),
      width_(derivatives_slot_ + (reading_.with_targets ? schema_.derivatives.size() : 0)) {
  Variables read = schema_.inputs;
  if (reading_.with_targets) {
    read.insert(read.end(), schema_.targets.begin(), schema_.targets.end());
  }
  transforms_ = transforms_of(read);
  begin_part();
}

std::optional<size_t> RowReader::announced_rows() const {
  return sources_.data->fields()[picks_.inputs.front().field].rows;
}

Block RowReader::next(size_t most_rows) {
  const Block block = make_block(std::min(most_rows, block_rows(width_)));
  while (true) {
    const size_t rows = read_part(block);
    const size_t kept = keep_good_rows({block.values, rows, width_});
    if (rows == 0) {
      end_part();
    }
    if (kept > 0 || (rows == 0 && part_ + 1 == parts_.size())) {
      return {block.values, kept, width_};
    }
    if (rows == 0) {
      sources_ = Sources(parts_[++part_]);
      begin_part();
    }
  }
}

void RowReader::read_stored(Range rows, const Storage& storage, float* out,
                            std::vector<float>& room) {
  const bool has_units = storage.has_units();
  const size_t most = block_rows(width_);
  for (size_t first = rows.begin; first < rows.end; first += most, out += most * width_) {
    const Range some{first, std::min(rows.end, first + most)};
    if (!has_units && read_centred_directly(some, storage.origins, out, room)) {
      continue;
    }
    sources_.data->seek(first);
    sources_.of_targets().seek(first);
    const Block block = make_block(some.size());
    keep_good_rows({block.values, read_part(block), width_});
    for (size_t at = 0; at < some.size() * width_; at += width_) {
      for (size_t column = 0; column < width_; ++column) {
        out[at + column] = static_cast<float>(values_[at + column] - storage.origins[column]);
      }
      for (size_t column = 0; has_units && column < width_; ++column) {
        out[at + column] = storage.store(column, values_[at + column]);
      }
    }
  }
}

// The fast path for float32 files, which skips the conversion to double. It returns false on any
// unusual value, and the general path then reports the error.
bool RowReader::read_centred_directly(Range rows, std::span<const double> origins, float* out,
                                      std::vector<float>& room) {
  const std::vector<float> narrow(origins.begin(), origins.end());
  const auto copy = [&](Source& source, const std::vector<ColumnSlice>& picks) {
    int faults = 0;
    for (const ColumnSlice& pick : picks) {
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
  if (width_ > weight_slot_ || !keys_.empty() || !transforms_.empty() ||
      !std::equal(origins.begin(), origins.end(), narrow.begin()) ||
      !copy(*sources_.data, data_picks_) ||
      (sources_.targets && !copy(*sources_.targets, picks_.targets))) {
    return false;
  }
  for (const WordColumn& column : word_columns_) {
    for (size_t row = 0; row < rows.size(); ++row) {
      float& cell = out[row * width_ + column.slot];
      const auto known = column.index_of_cell.find(cell);
      if (known == column.index_of_cell.end()) {
        return false;
      }
      cell = static_cast<float>(known->second);
    }
  }
  return true;
}

Block RowReader::make_block(size_t rows) {
  values_.resize(std::max(values_.size(), rows * width_));
  return {values_.data(), rows, width_};
}

void RowReader::begin_part() {
  picks_ = locate(schema_, sources_, reading_.with_targets);
  word_columns_.clear();
  for (std::vector<ColumnSlice>* picks : {&picks_.inputs, &picks_.targets}) {
    for (ColumnSlice& pick : *picks) {
      pick.as_word = vocabulary_ != nullptr && vocabulary_->contains(pick.slot);
      if (pick.as_word) {
        Classes& known = vocabulary_->at(pick.slot);
        word_columns_.push_back({pick.slot, pick.field, &known, {}});
        // Whether NA is a category was decided in training, and holds for every later file.
        if (const bool knows_na = known.knows(std::string(na_word));
            knows_na || known.is_closed()) {
          (pick.slot < inputs_ ? *sources_.data : sources_.of_targets())
              .set_na_is_word(pick.field, knows_na);
        }
      }
    }
  }
  data_picks_ = picks_.inputs;
  if (!sources_.targets) {
    data_picks_.insert(data_picks_.end(), picks_.targets.begin(), picks_.targets.end());
  }
  pick_extras();
  rows_of_part_ = 0;
  keys_ = {};
  if (sources_.targets && reading_.with_targets) {
    keys_ = KeyCheck(sources_, data_picks_, picks_.targets, width_);
    const std::optional<size_t> rows = announced_rows();
    const std::optional<size_t> target_rows =
        sources_.targets->fields()[picks_.targets.front().field].rows;
    if (rows && target_rows) {
      require_same_length(*rows, *target_rows);
    }
  }
}

void RowReader::end_part() {
  constexpr size_t most_warnings = 5;  // A thousand files of one make would all say the same.
  for (const Source* source : {sources_.data.get(), sources_.targets.get()}) {
    if (source != nullptr) {
      std::ranges::copy(source->warnings(), std::back_inserter(issues_.warnings));
      std::ranges::copy(source->notes(), std::back_inserter(issues_.notes));
    }
  }
  issues_.notes.resize(std::min(issues_.notes.size(), most_warnings));
  for (size_t slot = derivatives_slot_; reading_.trains && slot < width_; ++slot) {
    if (!has_slopes_[slot - derivatives_slot_]) {
      issues_.warnings.push_back(fmt::format("{}: column {} is empty, so it gives no slopes.",
                                             source_of(slot).name(), quote(name_of(slot))));
    }
  }
  issues_.warnings.resize(std::min(issues_.warnings.size(), most_warnings));
}

// The weights and the derivatives may be in the data file or the targets file.
void RowReader::pick_extras() {
  has_slopes_.assign(width_ - derivatives_slot_, false);
  extra_sources_.assign(width_ - weight_slot_, nullptr);
  for (size_t slot = weight_slot_; slot < width_; ++slot) {
    const std::string name = name_of(slot);
    if (const auto found = locate_beside(picks_, sources_, name)) {
      const auto [source, pick] = *found;
      (source == sources_.data.get() ? data_picks_ : picks_.targets)
          .push_back({pick.field, pick.columns, slot});
      extra_sources_[slot - weight_slot_] = source;
    } else if (reading_.trains) {
      throw SettingError(slot < derivatives_slot_ ? "data.weights" : "data.derivatives",
                         fmt::format("{} has no single column {}", file(), quote(name)),
                         FieldIndex(*sources_.data).advice(name));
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
                     "Give one row of targets for each row of inputs. If one file has a header of "
                     "numbers, give it a name in letters.");
  }
}

size_t RowReader::read_part(Block block) {
  const Block with_keys = keys_.widen(block);
  const size_t rows = sources_.data->read(data_picks_, with_keys);
  if (sources_.targets) {
    require_same_length(rows_of_part_ + rows,
                        rows_of_part_ + sources_.targets->read(picks_.targets, with_keys));
  }
  keys_.check_and_narrow(sources_, {block.values, rows, block.width});
  rows_of_part_ += rows;
  if (rows_of_part_ == 0) {
    throw InputError(file(), "it has no rows of data", "Give a file with at least one sample.");
  }
  return rows;
}

// Compacts the usable rows to the front of the block, and returns their number.
size_t RowReader::keep_good_rows(Block block) {
  size_t kept = 0;
  for (size_t row = 0; row < block.rows; ++row) {
    double* values = block.row(row);
    for (size_t slot = weight_slot_; slot < width_; ++slot) {
      if (extra_sources_[slot - weight_slot_] == nullptr) {
        values[slot] = slot < derivatives_slot_ ? 1 : NAN;
      }
    }
    if (!transforms_.empty() || width_ > derivatives_slot_) {
      transform_row(values, row);
    }
    if (!std::all_of(values, values + derivatives_slot_, is_usable) && !accepts_row(values, row)) {
      issues_.dropped_rows.push_back(rows_read_ + row);
      continue;
    }
    if (derivatives_slot_ > weight_slot_ && values[weight_slot_] < 0) {
      throw InputError(source_of(weight_slot_).place(row),
                       fmt::format("the weight is {}", values[weight_slot_]),
                       "Give each row a weight of 0 or more.");
    }
    for (WordColumn& column : word_columns_) {
      values[column.slot] = index_word(column, row, values[column.slot]);
    }
    if (kept++ != row) {
      std::copy_n(values, width_, block.row(kept - 1));
    }
  }
  rows_read_ += block.rows;
  return kept;
}

// A derivative becomes that of the transformed target by the transformed input. It says nothing
// where the input is missing.
void RowReader::transform_row(double* values, size_t row) {
  for (size_t slot = 0; slot < transforms_.columns.size(); ++slot) {
    if (!transforms_[slot].accepts(values[slot])) {
      throw InputError(source_of(slot).place(row),
                       fmt::format("column {} is {}, which has no logarithm", quote(name_of(slot)),
                                   values[slot]),
                       reading_.keeps_user_units
                           ? "Correct the value or remove the row: the model was trained with this "
                             "column in data.log."
                           : "Correct the value or remove the row, or move the column from "
                             "data.log to data.signed_log.");
    }
  }
  for (size_t slot = derivatives_slot_; slot < width_; ++slot) {
    if (std::isinf(values[slot])) {
      refuse(row, slot, values[slot]);
    }
    if (!std::isnan(values[slot])) {
      has_slopes_[slot - derivatives_slot_] = true;
    }
    const auto [output, input] = schema_.derivatives[slot - derivatives_slot_].partial;
    const double factor = transforms_[input].stretch(values[input]) /
                          transforms_[inputs_ + output].stretch(values[inputs_ + output]);
    values[slot] *= std::isnan(values[input]) ? NAN : reading_.keeps_user_units ? 1 : factor;
  }
  for (size_t slot = 0; !reading_.keeps_user_units && slot < transforms_.columns.size(); ++slot) {
    values[slot] = transforms_[slot](values[slot]);
  }
}

// For a row in which some value is not usable.
bool RowReader::accepts_row(const double* values, size_t row) {
  const auto is_gap = [](double value) { return std::isnan(value); };
  if (sources_.targets && sources_.data->first_gap() == "" &&
      std::all_of(values, values + weight_slot_, is_gap)) {
    return false;  // It is blank in both files.
  }
  const auto is_fine = [&](size_t slot) {  // A logarithm brings any number into range.
    return is_usable(values[slot]) || (slot < weight_slot_ && std::isfinite(values[slot]) &&
                                       transforms_[slot].kind != Transform::none);
  };
  bool has_gap = false;
  for (size_t slot = 0; slot < derivatives_slot_; ++slot) {
    has_gap = has_gap || is_gap(values[slot]);
    if (!is_fine(slot) && (!std::isnan(values[slot]) || reading_.missing == Missing::error)) {
      refuse(row, slot, values[slot]);
    }
  }
  if (!has_gap) {
    return true;
  }
  const bool stays = !reading_.with_targets ||
                     (reading_.missing == Missing::mean &&
                      std::none_of(values + inputs_, values + derivatives_slot_, is_gap));
  issues_.rows_with_gaps += stays ? 1 : 0;
  return stays;
}

void RowReader::refuse(size_t row, size_t slot, double value) const {
  const Source& source = source_of(slot);
  const std::optional<std::string>& text =
      std::isnan(value) ? source.first_gap() : source.first_text();
  std::string cause = fmt::format("is {}, which is too large for float32", value);
  std::string other_way;
  if (std::isnan(value)) {
    cause = !text ? "is NaN" : text->empty() ? "is empty" : "holds " + quote(*text);
    other_way = R"(, or set data.missing to "drop" or "mean")";
  } else if (text && std::isinf(value)) {
    cause = fmt::format("holds {}, which is not a number", quote(*text));
    other_way =
        is_grouped_number(*text) ? R"(. If it is one, set data.decimal to its mark, "." or ",")"
        : slot < inputs_         ? ". If the column holds categories, name it in data.categorical"
        : slot < weight_slot_ ? R"(. If the targets are classes, set train.loss = "cross_entropy")"
                              : "";
  } else if (std::isfinite(value) && reading_.trains && slot < weight_slot_) {
    other_way = ", or name the column in data.log or data.signed_log";
  }
  throw InputError(source.place(row), fmt::format("column {} {}", quote(name_of(slot)), cause),
                   fmt::format("Correct the value or remove the row{}.", other_way));
}

double RowReader::index_word(WordColumn& column, size_t row, double cell) {
  if (std::isnan(cell)) {
    return cell;
  }
  const auto [entry, is_new] = column.index_of_cell.try_emplace(cell, -1);
  const Source& source = source_of(column.slot);
  if (is_new) {
    const std::string word = source.word(column.field, cell);
    Classes& known = *column.known;
    if (std::abs(cell) >= 0x1p53 && !std::exchange(column.is_rounded, true)) {
      issues_.warnings.push_back(
          fmt::format("{}: the labels in {} exceed 2^53, so neighbours may count as one. Store "
                      "them as text.",
                      source.place(row), quote(name_of(column.slot))));
    }
    if (const std::optional<size_t> index = known.index_of(word)) {
      entry->second = static_cast<double>(*index);
    } else if (!known.is_closed()) {
      const bool is_input = column.slot < inputs_;
      throw InputError(
          source.place(row),
          fmt::format("{} has over {} {}", quote(name_of(column.slot)), with_commas(known.most()),
                      is_input ? "categories, like an identifier" : "classes"),
          is_input ? "Leave it out of data.inputs." : R"(For a quantity, set train.loss = "mse".)");
    } else if (column.slot >= inputs_) {
      throw InputError(source.place(row),
                       fmt::format("the class {} is not in the training data", quote(word)),
                       fmt::format("The classes are {}.", quote_list(known.labels())));
    } else if (issues_.first_unseen.empty()) {
      issues_.first_unseen = fmt::format("{} in {}", quote(word), quote(name_of(column.slot)));
    }
  }
  issues_.unseen_words += entry->second < 0 ? 1 : 0;
  return entry->second;
}

const Source& RowReader::source_of(size_t slot) const {
  const Source* extra = slot >= weight_slot_ ? extra_sources_[slot - weight_slot_] : nullptr;
  return slot < inputs_ ? *sources_.data : extra != nullptr ? *extra : sources_.of_targets();
}

std::string RowReader::name_of(size_t slot) const {
  return slot < inputs_             ? column_names(schema_.inputs)[slot]
         : slot < weight_slot_      ? column_names(schema_.targets)[slot - inputs_]
         : slot < derivatives_slot_ ? reading_.weights
                                    : schema_.derivatives[slot - derivatives_slot_].column;
}

}  // namespace mlptrain
