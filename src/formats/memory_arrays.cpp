#include "formats/memory_arrays.hpp"

#include <algorithm>
#include <map>
#include "mlptrain/error.hpp"

namespace mlptrain {
namespace {

void load_sparse(const SparseMatrix& matrix, Range rows, Range columns, double* values) {
  std::fill_n(values, rows.size() * columns.size(), 0.0);
  for (size_t row = rows.begin; row < rows.end; ++row, values += columns.size()) {
    for (size_t entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      if (const size_t column = matrix.indices[entry];
          column >= columns.begin && column < columns.end) {
        values[column - columns.begin] += matrix.values[entry];
      }
    }
  }
}

class MemoryArrays final : public GridSource {
 public:
  MemoryArrays(std::string name, std::string format, std::vector<MemoryArray> arrays,
               const ReadOptions& options, int first_index)
      : GridSource(std::move(name)),
        format_(std::move(format)),
        first_index_(first_index),
        by_column_(options.samples == Samples::columns),
        contents_(arrays.size()) {
    std::vector<StoredArray> descriptions;
    for (MemoryArray& array : arrays) {
      descriptions.push_back(std::move(array.stored));
      fetchers_.push_back(std::move(array.fetch));
    }
    describe(std::move(descriptions), options);
  }

  [[nodiscard]] std::string format() const override { return format_; }

  const SparseMatrix* sparse(size_t field) override {
    const SparseMatrix* stored =
        fields_[field].is_text || has_header() ? nullptr : contents(array_of(field)).sparse.get();
    if (stored == nullptr || plain_array(field)) {
      return stored;
    }
    return by_column_ ? &turned_.try_emplace(field, stored->transposed()).first->second : nullptr;
  }

  [[nodiscard]] int first_index() const override { return first_index_; }

  void set_sparse_width(size_t width, int first_index) override {
    if (first_index < first_index_) {
      auto shifted = std::make_shared<SparseMatrix>(*sparse(0));
      std::ranges::for_each(shifted->indices, [](std::uint32_t& index) { ++index; });
      ++shifted->columns;
      contents_[0].sparse = std::move(shifted);
      first_index_ = first_index;
    }
    set_columns(0, width);
  }

 private:
  const ArrayData& contents(size_t array) {
    if (fetchers_[array]) {
      contents_[array] = fetchers_[array]();
      fetchers_[array] = nullptr;
    }
    return contents_[array];
  }

  void load(size_t array, const Hyperslab& box, double* values) override {
    const ArrayData& found = contents(array);
    if (found.sparse) {
      load_sparse(*found.sparse, box[0], box[1], values);
      return;
    }
    const std::vector<size_t>& shape = stored(array).shape;
    std::vector<Stride> axes(shape.size());
    const char* first = found.bytes.get();
    for (size_t i = 0, step = found.element.size; i < shape.size(); ++i) {
      const size_t axis = found.is_column_major ? i : shape.size() - 1 - i;
      axes[axis] = {box[axis].size(), step};
      first += box[axis].begin * step;
      step *= shape[axis];
    }
    const std::vector<size_t> inner = offsets_of(std::span(axes).subspan(1));
    for (size_t i = 0; i < axes[0].count; ++i, first += axes[0].step) {
      for (const size_t offset : inner) {
        *values++ = found.element.read(first + offset);
      }
    }
  }

  std::string format_;
  int first_index_;
  bool by_column_;
  std::map<size_t, SparseMatrix> turned_;
  std::vector<std::function<ArrayData()>> fetchers_;
  std::vector<ArrayData> contents_;
};

}  // namespace

ArrayData contents_of_doubles(std::vector<double> values, bool is_column_major) {
  const auto owner = std::make_shared<const std::vector<double>>(std::move(values));
  return {{owner, reinterpret_cast<const char*>(owner->data())},
          element_type('f', 8).value(),
          is_column_major};
}

std::unique_ptr<Source> open_memory_arrays(std::string name, std::string format,
                                           std::vector<MemoryArray> arrays,
                                           const ReadOptions& options, int first_index) {
  return std::make_unique<MemoryArrays>(std::move(name), std::move(format), std::move(arrays),
                                        options, first_index);
}

OpenSource array_opener(const char* name, const double* values, size_t rows, size_t columns) {
  return [=] {
    const ArrayData contents{{std::shared_ptr<void>(), reinterpret_cast<const char*>(values)},
                             element_type('f', 8).value()};
    return open_memory_arrays(name, "an array in memory",
                              {in_place({name, {rows, columns}}, contents)},
                              {.samples = Samples::rows});
  };
}

void check_sparse(const SparseMatrix& matrix, const std::string& file) {
  if (!matrix.is_valid()) {
    throw InputError(file, "its sparse matrix has indices that do not fit it",
                     "It is damaged: save it again.");
  }
}

}  // namespace mlptrain
