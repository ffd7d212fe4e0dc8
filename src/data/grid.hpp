#pragma once

#include "data/read_options.hpp"
#include "data/source.hpp"
#include "data/words.hpp"

namespace mlptrain {

/// An array as its file describes it.
struct StoredArray {
  std::string name;
  std::vector<size_t> shape;  ///< At least one axis.
  bool is_float32 = false;
  bool is_auxiliary = false;
  std::vector<std::string> axes;   ///< Their names, if the format has any.
  std::vector<std::string> texts;  ///< All of an array of text, which has one axis.
  /// It is a field of an array of records. Beside plain arrays, those are data only if named.
  bool is_member = false;
  std::string prefix;  ///< The start of a member's name, which a file's only records do without.
};

/// In double, because a damaged header may give any sizes.
double product_of(std::span<const size_t> sizes);

/// A range of indices on each axis.
using Hyperslab = std::vector<Range>;
size_t volume_of(const Hyperslab& box);
/// The longest prefix of these rows that forms one hyperslab, where the rows run over these sizes.
Hyperslab leading_box(Range rows, std::span<const size_t> sizes);

/// The extent and the stride of one axis.
struct Stride {
  size_t count;
  size_t step;
};

/// The offset of every element of a strided array, in C order.
std::vector<size_t> offsets_of(std::span<const Stride> axes);

/// Warns of arrays of an unreadable type: one of them may be the intended target.
void warn_of_unread(Source& source, std::span<const std::string> arrays, const char* readable);

/// Makes rows of arrays of any shape. Some axes of each run over the samples, and the others are
/// flattened into columns. One matrix beside a list of texts `names` is a table with those columns.
class GridSource : public ArraySource {
 public:
  [[nodiscard]] bool has_header() const final { return table_.has_value(); }
  [[nodiscard]] std::string word(size_t field, double cell) const final;
  [[nodiscard]] bool can_transpose(size_t field) const final;
  void transpose(size_t field) final;
  void take_as_one_sample(size_t field) final;

 protected:
  using ArraySource::ArraySource;

  /// Registers the file's arrays. A subclass's constructor calls it once.
  void describe(std::vector<StoredArray> arrays, const ReadOptions& options);
  /// Writes a hyperslab of a numeric array to `values`, in C order.
  virtual void load(size_t array, const Hyperslab& box, double* values) = 0;

  [[nodiscard]] const StoredArray& stored(size_t array) const { return arrays_[array].stored; }
  [[nodiscard]] size_t array_of(size_t field) const { return array_of_field_[field]; }
  /// The field's array, if the field is that whole array and is not transposed.
  [[nodiscard]] std::optional<size_t> plain_array(size_t field) const;
  void set_columns(size_t field, size_t columns);

 private:
  struct ArrayMapping {
    StoredArray stored;
    /// For each dimension of the samples, its size and its axis. An array that lacks one is
    /// repeated.
    std::vector<size_t> sample_sizes;
    std::vector<std::optional<size_t>> sample_axes;
    size_t width = 1;
    std::vector<double> word_indices;  // of `stored.texts`
  };

  [[nodiscard]] const std::vector<std::string>* texts_named(const std::string& name) const;
  void settle_members();
  bool adopt_names();
  void add_field(size_t array, const ReadOptions& options);
  void mark_auxiliary_arrays();
  void check_sample_dims(const std::vector<std::string>& dims) const;
  void take_samples_along(size_t field, std::vector<std::optional<size_t>> axes,
                          std::vector<size_t> sizes);
  void fill(std::span<const ColumnSlice> picks, size_t first, Block block) final;
  void mark_texts(const ColumnSlice& pick, Block block);
  void load_rows(size_t array, Range rows);
  void load_box(size_t array, const Hyperslab& samples, double* rows);

  std::vector<ArrayMapping> arrays_;
  std::vector<size_t> array_of_field_;
  std::optional<size_t> table_;
  std::vector<std::string> table_words_;
  StringPool words_;
  bool is_settled_ = false;
  std::vector<double> rows_;
  std::vector<double> slab_;
};

}  // namespace mlptrain
