
#include <algorithm>
#include <cmath>
#include <mutex>
#include "api/host.hpp"
#include "base/denormals.hpp"
#include "data/classes.hpp"
#include "data/words.hpp"
#include "formats/model_file.hpp"
#include "formats/output_file.hpp"

namespace mlptrain {
namespace {

// Fewer rows leave most lanes of the panel kernels empty, and `RowPredictor` is faster.
constexpr size_t fewest_rows_for_panels = 8;

}  // namespace

// Reusable objects with scratch memory, so that concurrent callers each have their own.
template <class Object>
class ObjectPool {
 public:
  // Calls `use` on an idle object, or on a new one that is constructed from `arguments`.
  template <class Use, class... Arguments>
  void with_object(const Use& use, const Arguments&... arguments) {
    std::unique_ptr<Object> object;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      object = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!object) {
      object = std::make_unique<Object>(arguments...);
    }
    use(*object);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(object));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Object>> idle_;
};

struct __attribute__((visibility("hidden"))) Net::Contents {
  explicit Contents(Blend trained) : blend(std::move(trained)) {}

  Blend blend;
  const Model& model = blend.first();
  std::vector<std::string> inputs = column_names(model.schema.inputs);
  std::vector<std::string> outputs =
      model.is_classifier() ? model.schema.classes : column_names(model.schema.targets);
  mutable ObjectPool<BlendRowPredictor> row_predictors;
  mutable ObjectPool<BlendPredictor> panel_predictors;
};

Net NetMaker::from(Blend blend) {
  return Net(std::make_shared<const Net::Contents>(std::move(blend)));
}

Net::Net(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

Net Net::load(const std::string& path) {
  const DefaultFloatEnvironment arithmetic;
  const auto lock = lock_hdf5();
  return NetMaker::from(read_model_file(path).blend);
}

void Net::save(const std::string& path) const {
  const DefaultFloatEnvironment arithmetic;
  const auto lock = lock_hdf5();
  write_atomically(path, encode_model(contents_->blend));
}

const std::vector<std::string>& Net::input_names() const {
  return contents_->inputs;
}

const std::vector<std::string>& Net::output_names() const {
  return contents_->outputs;
}

double Net::category(size_t input, const std::string& word) const {
  const double unknown = is_missing_word(word) ? NAN : -1;
  size_t column = 0;
  for (const Variable& variable : contents_->model.schema.inputs) {
    if (std::exchange(column, column + variable.width) == input) {
      const std::optional<size_t> index = Classes(variable.categories).index_of(word);
      return index ? static_cast<double>(*index) : unknown;
    }
  }
  return unknown;
}

void Net::predict(const double* x, size_t rows, double* y) const {
  const FlushDenormals mode;
  const size_t inputs = contents_->inputs.size();
  const size_t outputs = contents_->outputs.size();
  const auto one_by_one = [&](BlendRowPredictor& predictor) {
    for (size_t row = 0; row < rows; ++row) {
      predictor(x + row * inputs, y + row * outputs);
    }
  };
  const auto in_panels = [&](BlendPredictor& predictor) {
    const size_t rows_at_once = std::min<size_t>(256, contents_->blend.rows_at_once());
    for (size_t first = 0; first < rows; first += rows_at_once) {
      const Block block{const_cast<double*>(x) + first * inputs,
                        std::min(rows_at_once, rows - first), inputs};
      const BlendPredictor::Result result = predictor(block);
      for (size_t row = 0; row < block.rows; ++row) {
        predictor.to_user_units(result, row, y + (first + row) * outputs);
      }
    }
  };
  if (rows < fewest_rows_for_panels) {
    contents_->row_predictors.with_object(one_by_one, contents_->blend);
  } else {
    contents_->panel_predictors.with_object(in_panels, contents_->blend, 1);
  }
}

void Net::jacobian(const double* x, size_t rows, double* y, double* jacobian) const {
  const FlushDenormals mode;
  differentiate_blend(contents_->blend, x, rows, y, jacobian);
}

}  // namespace mlptrain
