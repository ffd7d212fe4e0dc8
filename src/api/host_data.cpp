#include "api/host_data.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"
#include "data/words.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {

void serialize(auto& archive, Column& column) {
  archive(column.name, column.categories);
}

namespace {

using Matrix = HostData::Matrix;

bool names_rows(const std::vector<std::string>& categories, size_t rows) {
  return !categories.empty() && (10 * categories.size() >= 9 * rows || is_date(categories[0])) &&
         look_like_identifiers(categories);
}

class HostSource final : public ArraySource {
 public:
  HostSource(const std::vector<const Matrix*>& matrices, size_t rows, bool seeks)
      : ArraySource(matrices[0]->name), has_header_(!matrices[0]->columns.empty()), seeks_(seeks) {
    for (const Matrix* matrix : matrices) {
      const Field whole{.name = matrix->name,
                        .width = matrix->width,
                        .rows = rows,
                        .is_float32 = matrix->value_bytes == sizeof(float),
                        .shape = {rows, matrix->width}};
      for (size_t i = 0; i < std::max<size_t>(1, matrix->columns.size()); ++i) {
        origins_.push_back({matrix, i});
        fields_.push_back(
            matrix->columns.empty()
                ? whole
                : Field{.name = matrix->columns[i].name,
                        .rows = rows,
                        .is_text = !matrix->columns[i].categories.empty(),
                        .is_identifier = names_rows(matrix->columns[i].categories, rows),
                        .is_float32 = whole.is_float32});
      }
    }
  }

  [[nodiscard]] std::string format() const override { return "an array in memory"; }
  [[nodiscard]] bool has_header() const override { return has_header_; }
  [[nodiscard]] bool can_seek() const override { return seeks_; }

  [[nodiscard]] std::string word(size_t field, double cell) const override {
    if (!fields_[field].is_text) {
      return Source::word(field, cell);
    }
    const Column& column = origins_[field].matrix->columns[origins_[field].column];
    if (cell < 0 || cell >= static_cast<double>(column.categories.size()) ||
        cell != std::floor(cell)) {
      throw InputError(name_,
                       fmt::format("{} is {}, and its last category is {}", quote(column.name),
                                   cell, column.categories.size() - 1),
                       "Give each category as its index from 0, and a missing one as NaN.");
    }
    return column.categories[static_cast<size_t>(cell)];
  }

 private:
  struct Origin {
    const Matrix* matrix;
    size_t column;
  };

  template <class T>
  static void copy(const T* from, size_t width, const ColumnSlice& pick, Block block) {
    for (size_t row = 0; row < block.rows; ++row) {
      std::copy_n(from + row * width + pick.columns.begin, pick.columns.size(),
                  block.row(row) + pick.slot);
    }
  }

  void fill(std::span<const ColumnSlice> picks, size_t first, Block block) override {
    const Matrix* loaded = nullptr;
    const std::byte* bytes = nullptr;
    for (const ColumnSlice& pick : picks) {
      const auto [matrix, column] = origins_[pick.field];
      if (std::exchange(loaded, matrix) != matrix) {
        const size_t row_bytes = matrix->width * matrix->value_bytes;
        bytes =
            matrix->bytes.read({first * row_bytes, (first + block.rows) * row_bytes}, room_).data();
      }
      matrix->value_bytes == sizeof(float)
          ? copy(reinterpret_cast<const float*>(bytes) + column, matrix->width, pick, block)
          : copy(reinterpret_cast<const double*>(bytes) + column, matrix->width, pick, block);
      for (size_t row = 0; fields_[pick.field].is_text && !pick.as_word && row < block.rows;
           ++row) {
        if (double& cell = block.row(row)[pick.slot]; !std::isnan(cell)) {
          first_text_ = first_text_.value_or(word(pick.field, std::exchange(cell, INFINITY)));
        }
      }
    }
  }

  bool has_header_;
  bool seeks_;
  std::vector<Origin> origins_;  // of each field
  std::vector<std::byte> room_;
};

void check_arrays(const Communicator& ranks, AnyArray x, AnyArray y, const FitOptions& options,
                  bool has_weights) {
  const std::array own{x.columns, y.columns, x.value_bytes};
  std::array roots = own;
  ranks.broadcast(roots);
  together(ranks, [&] {
    if (x.rows != y.rows) {
      throw InputError("fit",
                       fmt::format("x has {}, but y has {}", count_of(x.rows, "row"), y.rows),
                       "Give one sample to a row.");
    }
    if (x.columns == 0 || y.columns == 0 ||
        (x.rows > 0 && (x.values == nullptr || y.values == nullptr))) {
      throw InputError("fit", "x or y has no columns or no values",
                       "Give both. A rank may have no rows.");
    }
    if (roots[0] != x.columns || roots[1] != y.columns) {
      throw InputError("fit",
                       fmt::format("x and y have {} and {} columns here, but {} and {} on rank 0",
                                   x.columns, y.columns, roots[0], roots[1]),
                       "Give every rank the same columns.");
    }
    if (roots != own || (has_weights && x.rows > 0 && options.weights == nullptr)) {
      throw InputError("fit", "the ranks differ in their precision, or in having weights",
                       "Make the same call on every rank.");
    }
    for (const auto& [array, columns] : {std::pair(x, &options.inputs), {y, &options.targets}}) {
      if (!columns->empty() && columns->size() != array.columns) {
        throw InputError("fit",
                         fmt::format("{} are given for {}", count_of(columns->size(), "name"),
                                     count_of(array.columns, "column")),
                         "Give one for each, or none.");
      }
    }
  });
}

}  // namespace

Matrix::Matrix(const Communicator& ranks, std::string own_name, AnyArray array,
               std::vector<Column> described)
    : name(std::move(own_name)),
      width(array.columns),
      value_bytes(array.value_bytes),
      columns(std::move(described)),
      bytes(ranks,
            {static_cast<const std::byte*>(array.values), array.rows * width * value_bytes}) {
  ranks.broadcast(columns);
}

HostData::HostData(const Communicator& ranks, AnyArray x, AnyArray y, const FitOptions& options) {
  const bool has_weights = ranks.max(options.weights != nullptr ? 1 : 0) == 1;
  check_arrays(ranks, x, y, options, has_weights);
  matrices_.emplace_back(ranks, "x", x, options.inputs);
  matrices_.emplace_back(ranks, "y", y, options.targets);
  if (has_weights) {
    std::string name = "sample_weight";
    while (std::ranges::any_of(matrices_, [&](const Matrix& one) {
      return std::ranges::count(one.columns, name, &Column::name) > 0;
    })) {
      name += '_';
    }
    matrices_.emplace_back(ranks, name, Array<double>{options.weights, x.rows, 1},
                           std::vector<Column>());
  }
}

bool HostData::stays_with_owners() const {
  return std::ranges::all_of(matrices_,
                             [](const Matrix& one) { return one.bytes.stays_with_owners(); });
}

size_t HostData::rows() const {
  const Matrix& x = matrices_.front();
  return x.bytes.size() / (x.width * x.value_bytes);
}

Part HostData::part(bool seeks) const {
  const auto opener = [&](const std::vector<const Matrix*>& matrices) -> OpenSource {
    return [=, rows = rows()] { return std::make_unique<HostSource>(matrices, rows, seeks); };
  };
  std::vector beside{&matrices_[1]};
  beside.insert(beside.end(), has_weights() ? 1 : 0, &matrices_.back());
  return {opener({&matrices_.front()}), opener(beside)};
}

}  // namespace mlptrain
