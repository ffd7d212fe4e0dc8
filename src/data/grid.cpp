#include "data/grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include "base/text.hpp"
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

constexpr size_t examined_texts = 200;

template <class Items, class Item>
std::optional<size_t> position_in(const Items& items, const Item& item) {
  const size_t at = std::ranges::find(items, item) - items.begin();
  return at < items.size() ? std::optional(at) : std::nullopt;
}

}  // namespace

Hyperslab leading_box(Range rows, std::span<const size_t> sizes) {
  Hyperslab box;
  bool is_chosen = false;
  for (size_t d = 0; d < sizes.size(); ++d) {
    const auto unit = static_cast<size_t>(product_of(sizes.subspan(d + 1)));
    const size_t index = rows.begin / unit % sizes[d];
    const bool fits = rows.begin % unit == 0 && unit <= rows.size();
    const size_t count = is_chosen ? sizes[d]
                         : fits    ? std::min(rows.size() / unit, sizes[d] - index)
                                   : 1;
    is_chosen = is_chosen || fits;
    box.push_back({index, index + count});
  }
  return box;
}

size_t volume_of(const Hyperslab& box) {
  return std::transform_reduce(box.begin(), box.end(), size_t{1}, std::multiplies(),
                               std::mem_fn(&Range::size));
}

double product_of(std::span<const size_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies<double>());
}

std::vector<size_t> offsets_of(std::span<const Stride> axes) {
  std::vector<size_t> offsets{0};
  for (const Stride& axis : axes) {
    std::vector<size_t> finer(offsets.size() * axis.count);
    auto next = finer.begin();
    for (const size_t offset : offsets) {
      for (size_t i = 0; i < axis.count; ++i) {
        *next++ = offset + i * axis.step;
      }
    }
    offsets = std::move(finer);
  }
  return offsets;
}

void warn_of_unread(Source& source, std::span<const std::string> arrays, const char* readable) {
  source.set_unread(arrays);
  if (!arrays.empty()) {
    source.warn(source.name(), fmt::format("left out {}, because only {} are read from {} files.",
                                           quote_list(arrays), readable, source.format()));
  }
}

void GridSource::describe(std::vector<StoredArray> arrays, const ReadOptions& options) {
  for (StoredArray& array : arrays) {
    arrays_.push_back({std::move(array)});
  }
  settle_members();
  set_missing_codes(MissingCodes(options.missing_values));
  check_sample_dims(options.sample_dims);
  is_settled_ = options.samples != Samples::automatic;
  if (adopt_names()) {
    return;
  }
  for (size_t array = 0; array < arrays_.size(); ++array) {
    add_field(array, options);
  }
  if (std::ranges::all_of(fields_, &Field::is_text)) {
    throw InputError(name_, "it holds no array of real numbers, or only empty ones",
                     "Store the inputs and targets as numeric arrays.");
  }
  mark_auxiliary_arrays();
}

void GridSource::settle_members() {
  bool has_plain_arrays = false;
  std::set<std::string> prefixes;
  for (const ArrayMapping& array : arrays_) {
    const StoredArray& own = array.stored;
    if (own.is_member) {
      prefixes.insert(own.prefix);
    } else if (own.texts.empty() && product_of(own.shape) > 1) {
      has_plain_arrays = true;
    }
  }
  for (ArrayMapping& array : arrays_) {
    StoredArray& own = array.stored;
    own.is_auxiliary = own.is_auxiliary || (own.is_member && has_plain_arrays);
    own.name.erase(0, prefixes.size() == 1 && !has_plain_arrays ? own.prefix.size() : 0);
  }
}

// Beside arrays of samples, a scalar or a list of another length is metadata.
void GridSource::mark_auxiliary_arrays() {
  size_t arrays = 0;
  std::map<size_t, size_t> arrays_of_length;
  for (const Field& field : fields_) {
    if (!field.is_text && product_of(field.shape) > 1) {
      ++arrays;
      for (const size_t length : std::set{field.shape.front(), field.shape.back()}) {
        ++arrays_of_length[length];
      }
    }
  }
  const auto may_count_samples = [&](size_t length) {
    const auto found = arrays_of_length.find(length);
    return found != arrays_of_length.end() &&
           (found->second == arrays || length == arrays_of_length.rbegin()->first);
  };
  for (Field& field : fields_) {
    const bool is_scalar = field.shape.size() == 2 && product_of(field.shape) == 1;
    field.is_auxiliary = field.is_auxiliary || (is_scalar && arrays > 0) ||
                         (field.is_text && !may_count_samples(field.shape.front()));
  }
}

void GridSource::check_sample_dims(const std::vector<std::string>& dims) const {
  std::set<std::string> known;
  for (const ArrayMapping& array : arrays_) {
    known.insert(array.stored.axes.begin(), array.stored.axes.end());
  }
  const std::vector<std::string> names(known.begin(), known.end());
  for (const std::string& dim : dims) {
    if (!known.empty() && (!known.contains(dim) || std::ranges::count(dims, dim) > 1)) {
      throw InputError(name_,
                       fmt::format("data.sample_dims names {}{}", quote(dim),
                                   known.contains(dim) ? " twice" : ", which no variable has"),
                       fmt::format("The dimensions are {}.", quote_list(names)));
    }
  }
}

const std::vector<std::string>* GridSource::texts_named(const std::string& name) const {
  for (const ArrayMapping& array : arrays_) {
    if (array.stored.name == name && !array.stored.texts.empty()) {
      return &array.stored.texts;
    }
  }
  return nullptr;
}

// `convert` keeps the columns named in `text_columns` as indices into `words`.
bool GridSource::adopt_names() {
  const auto is_numeric = [](const ArrayMapping& array) { return array.stored.texts.empty(); };
  const auto matrix = std::ranges::find_if(arrays_, is_numeric);
  const std::vector<std::string>* names = texts_named("names");
  if (names == nullptr || std::ranges::count_if(arrays_, is_numeric) != 1 ||
      matrix->stored.shape.size() != 2 || matrix->stored.shape[1] != names->size() ||
      names->size() > most_columns) {
    return false;
  }
  table_ = matrix - arrays_.begin();
  *matrix = {matrix->stored, {matrix->stored.shape[0]}, {0}, names->size()};
  const auto lists = [&](const char* list, const std::string& name) {
    return texts_named(list) != nullptr && position_in(*texts_named(list), name).has_value();
  };
  table_words_ = texts_named("words") != nullptr ? *texts_named("words") : table_words_;
  for (const std::string& name : *names) {
    fields_.push_back({.name = name,
                       .rows = matrix->stored.shape[0],
                       .is_text = lists("text_columns", name),
                       .is_identifier = lists("identifier_columns", name),
                       .is_float32 = matrix->stored.is_float32,
                       .na_is_word = true});  // Its gaps are NaN.
    array_of_field_.push_back(*table_);
  }
  return true;
}

void GridSource::add_field(size_t array, const ReadOptions& options) {
  const StoredArray& found = stored(array);
  const std::span<const size_t> shape = found.shape;
  if (product_of(shape.subspan(1)) == 0) {
    return;
  }
  const size_t field = fields_.size();
  const auto examined = found.texts.begin() + std::min(examined_texts, found.texts.size());
  fields_.push_back({.name = found.name,
                     .is_auxiliary = found.is_auxiliary,
                     .is_text = !found.texts.empty(),
                     .is_identifier = look_like_identifiers({found.texts.begin(), examined}),
                     .is_float32 = found.is_float32,
                     .shape = found.shape,
                     .na_is_word = look_like_codes({found.texts.begin(), examined})});
  array_of_field_.push_back(array);
  for (const std::string& text : found.texts) {
    arrays_[array].word_indices.push_back(words_.index_of(trim(text), true));
  }

  if (!options.sample_dims.empty() && !found.axes.empty()) {
    std::vector<std::optional<size_t>> axes;
    std::vector<size_t> sizes;
    for (const std::string& dim : options.sample_dims) {
      axes.push_back(position_in(found.axes, dim));
      for (const ArrayMapping& other : arrays_) {
        if (const std::optional<size_t> axis = position_in(other.stored.axes, dim)) {
          sizes.push_back(other.stored.shape[*axis]);
          break;
        }
      }
    }
    const auto lacked = static_cast<size_t>(std::count(axes.begin(), axes.end(), std::nullopt));
    fields_[field].is_auxiliary = found.is_auxiliary || lacked == axes.size();
    is_settled_ = true;
    take_samples_along(field, axes, sizes);
    for (size_t d = 0; d < sizes.size(); ++d) {  // Also those that the array lacks.
      fields_[field].row_dims[d].name = options.sample_dims[d];
    }
    return;
  }
  const bool is_too_wide = product_of(shape.subspan(1)) > most_columns;
  // Beside a matrix, a row and a column are both lists of one value for each sample.
  const auto is_matrix = [](const ArrayMapping& other) {
    const std::vector<size_t>& sizes = other.stored.shape;
    return std::ranges::count_if(sizes, [](size_t size) { return size > 1; }) > 1;
  };
  const bool is_list =
      shape.size() == 2 && !is_matrix(arrays_[array]) && std::ranges::any_of(arrays_, is_matrix);
  const bool by_column = !is_settled_ ? is_too_wide
                         : is_list    ? shape[0] == 1
                                      : options.samples == Samples::columns;
  const size_t axis = by_column ? shape.size() - 1 : 0;
  take_samples_along(field, {axis}, {shape[axis]});
}

void GridSource::take_samples_along(size_t field, std::vector<std::optional<size_t>> axes,
                                    std::vector<size_t> sizes) {
  ArrayMapping& array = arrays_[array_of_field_[field]];
  double width = 1;
  for (size_t axis = 0; axis < array.stored.shape.size(); ++axis) {
    width *= position_in(axes, axis) ? 1 : static_cast<double>(array.stored.shape[axis]);
  }
  if (!(width >= 1 && width <= most_columns && product_of(sizes) < 0x1p53)) {
    throw InputError(
        name_,
        fmt::format("{} has the shape {}, but a sample may have 1 to {} values",
                    quote(array.stored.name), array.stored.shape, with_commas(most_columns)),
        "Say which axes run over the samples with data.samples or data.sample_dims.");
  }
  fields_[field].width = array.width = static_cast<size_t>(width);
  fields_[field].rows = static_cast<size_t>(product_of(sizes));
  fields_[field].row_dims = fields_[field].column_dims = {};
  const std::vector<std::string>& names = array.stored.axes;
  for (size_t d = 0; !names.empty() && d < axes.size(); ++d) {
    fields_[field].row_dims.push_back({axes[d] ? names[axes[d].value_or(0)] : "row", sizes[d]});
  }
  for (size_t axis = 0; axis < names.size(); ++axis) {
    if (!position_in(axes, axis)) {
      fields_[field].column_dims.push_back({names[axis], array.stored.shape[axis]});
    }
  }
  array.sample_axes = std::move(axes);
  array.sample_sizes = std::move(sizes);
}

std::optional<size_t> GridSource::plain_array(size_t field) const {
  const ArrayMapping& array = arrays_[array_of_field_[field]];
  const bool is_plain = !table_ && !fields_[field].is_text && array.sample_axes.size() == 1 &&
                        array.sample_axes[0] == 0;
  return is_plain ? std::optional(array_of_field_[field]) : std::nullopt;
}

void GridSource::set_columns(size_t field, size_t columns) {
  fields_[field].shape[1] = arrays_[array_of_field_[field]].stored.shape[1] = columns;
  take_samples_along(field, {0}, {fields_[field].shape[0]});
}

bool GridSource::can_transpose(size_t field) const {
  const std::span<const size_t> shape = fields_[field].shape;
  return !is_settled_ && plain_array(field) && shape.size() > 1 && shape.front() > 0 &&
         product_of(shape.first(shape.size() - 1)) <= most_columns;
}

void GridSource::transpose(size_t field) {
  take_samples_along(field, {fields_[field].shape.size() - 1}, {fields_[field].shape.back()});
}

void GridSource::take_as_one_sample(size_t field) {
  take_samples_along(field, {std::nullopt}, {1});
}

std::string GridSource::word(size_t field, double cell) const {
  if (fields_[field].is_text && !table_) {
    return words_.at(cell);
  }
  const bool is_listed =
      fields_[field].is_text && cell >= 0 && cell < static_cast<double>(table_words_.size());
  return is_listed ? table_words_[static_cast<size_t>(cell)] : Source::word(field, cell);
}

void GridSource::fill(std::span<const ColumnSlice> picks, size_t first, Block block) {
  size_t loaded = SIZE_MAX;
  for (const ColumnSlice& pick : picks) {
    const size_t array = array_of_field_[pick.field];
    if (std::exchange(loaded, array) != array) {
      load_rows(array, {first, first + block.rows});
    }
    const size_t width = arrays_[array].width;
    const size_t column = table_ ? pick.field : pick.columns.begin;
    for (size_t row = 0; row < block.rows; ++row) {
      std::copy_n(&rows_[row * width + column], pick.columns.size(), block.row(row) + pick.slot);
    }
    if (fields_[pick.field].is_text) {
      mark_texts(pick, block);
    }
  }
}

// Marks the cells of a text field that are gaps, and those that stand in place of a number.
void GridSource::mark_texts(const ColumnSlice& pick, Block block) {
  for (size_t row = 0; row < block.rows; ++row) {
    double& cell = block.row(row)[pick.slot];
    if (std::isnan(cell) ||
        (!fields_[pick.field].na_is_word && word(pick.field, cell) == na_word)) {
      cell = NAN;
    } else if (!pick.as_word) {
      first_text_ = first_text_.value_or(word(pick.field, cell));
      cell = INFINITY;
    }
  }
}

void GridSource::load_rows(size_t array, Range rows) {
  const ArrayMapping& arranged = arrays_[array];
  rows_.resize(rows.size() * arranged.width);
  if (!arranged.word_indices.empty()) {
    std::copy_n(&arranged.word_indices[rows.begin], rows.size(), rows_.begin());
    return;
  }
  for (size_t row = rows.begin; row < rows.end;) {
    const Hyperslab samples = leading_box({row, rows.end}, arranged.sample_sizes);
    load_box(array, samples, &rows_[(row - rows.begin) * arranged.width]);
    row += volume_of(samples);
  }
}

void GridSource::load_box(size_t array, const Hyperslab& samples, double* rows) {
  const ArrayMapping& arranged = arrays_[array];
  Hyperslab box;
  for (size_t axis = 0; axis < arranged.stored.shape.size(); ++axis) {
    const std::optional<size_t> dim = position_in(arranged.sample_axes, axis);
    box.push_back(dim ? samples[*dim] : Range{0, arranged.stored.shape[axis]});
  }
  if (samples.size() == 1 && arranged.sample_axes[0] == 0) {
    load(array, box, rows);
    return;
  }
  slab_.resize(volume_of(box));
  load(array, box, slab_.data());

  const auto step_of = [&](size_t axis) { return volume_of({box.begin() + axis + 1, box.end()}); };
  std::vector<Stride> down;
  for (const std::optional<size_t> axis : arranged.sample_axes) {
    down.push_back({samples[down.size()].size(), axis ? step_of(*axis) : 0});
  }
  std::vector<Stride> across;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    if (!position_in(arranged.sample_axes, axis)) {
      across.push_back({box[axis].size(), step_of(axis)});
    }
  }
  const std::vector<size_t> columns = offsets_of(across);
  for (const size_t row : offsets_of(down)) {
    for (const size_t column : columns) {
      *rows++ = slab_[row + column];
    }
  }
}

}  // namespace mlptrain
