
#include <algorithm>
#include <cmath>
#include <mutex>
#include "api/host.hpp"
#include "base/denormals.hpp"
#include "data/classes.hpp"
#include "data/words.hpp"
#include "export/export.hpp"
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

  // Calls `take(predictor, result, its row, the row of x)` for each row.
  void predict_in_panels(const double* x, size_t rows, const auto& take) const {
    const size_t rows_at_once = std::min<size_t>(256, blend.rows_at_once());
    const auto run = [&](BlendPredictor& predictor) {
      for (size_t first = 0; first < rows; first += rows_at_once) {
        const Block block{const_cast<double*>(x) + first * inputs.size(),
                          std::min(rows_at_once, rows - first), inputs.size()};
        const BlendPredictor::Result result = predictor(block);
        for (size_t row = 0; row < block.rows; ++row) {
          take(predictor, result, row, first + row);
        }
      }
    };
    panel_predictors.with_object(run, blend, 1);
  }

  mutable ObjectPool<BlendRowPredictor> row_predictors;
  mutable ObjectPool<BlendPredictor> panel_predictors;
};

Net NetMaker::from(Blend blend) {
  return Net(std::make_shared<const Net::Contents>(std::move(blend)));
}

const Blend& NetMaker::blend_of(const Net& net) {
  return net.contents_->blend;
}

Net::Net(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

Net Net::load(const std::string& path) {
  const DefaultFloatEnvironment arithmetic;
  const auto lock = lock_hdf5();
  return NetMaker::from(read_model_file(path).blend);
}

Net Net::from_bytes(std::string_view bytes) {
  const DefaultFloatEnvironment arithmetic;
  const auto lock = lock_hdf5();
  return NetMaker::from(decode_model(bytes, "the model's bytes"));
}

void Net::save(const std::string& path) const {
  write_atomically(path, to_bytes());
}

std::string Net::to_bytes() const {
  const DefaultFloatEnvironment arithmetic;
  const auto lock = lock_hdf5();
  return encode_model(contents_->blend);
}

void Net::export_to(const std::string& path) const {
  const DefaultFloatEnvironment arithmetic;
  const auto lock = lock_hdf5();
  export_model(contents_->blend, path);
}

bool Net::is_classifier() const {
  return contents_->model.is_classifier();
}

std::vector<Column> Net::inputs() const {
  std::vector<Column> columns;
  for (const Variable& variable : contents_->model.schema.inputs) {
    for (const std::string& name : column_names({variable})) {
      columns.push_back({name, variable.categories});
    }
  }
  return columns;
}

std::vector<DenseLayer> Net::layers() const {
  const Network& network = contents_->model.network;
  const float* values = network.parameters.data();
  std::vector<DenseLayer> layers;
  for (const Layer& layer : network.spec.layers()) {
    layers.push_back({{values + layer.weights_at, values + layer.biases_at()},
                      {values + layer.biases_at(), values + layer.end()}});
  }
  return layers;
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
  if (rows < fewest_rows_for_panels) {
    contents_->row_predictors.with_object(one_by_one, contents_->blend);
  } else {
    contents_->predict_in_panels(
        x, rows, [&](const auto& predictor, const auto& result, size_t row, size_t place) {
          predictor.to_user_units(result, row, y + place * outputs);
        });
  }
}

void Net::predict_float(const float* x, size_t rows, float* y) const {
  const DefaultFloatEnvironment arithmetic;
  const size_t inputs = contents_->inputs.size();
  const size_t outputs = contents_->outputs.size();
  const size_t rows_at_once = contents_->blend.rows_at_once();
  for (size_t first = 0; first < rows; first += rows_at_once) {
    const size_t count = std::min(rows_at_once, rows - first);
    const std::vector<double> wide(x + first * inputs, x + (first + count) * inputs);
    std::vector<double> results(count * outputs);
    predict(wide.data(), count, results.data());
    std::ranges::transform(results, y + first * outputs,
                           [](double value) { return static_cast<float>(value); });
  }
}

void Net::interval(const double* x, size_t rows, double coverage, double* low, double* high) const {
  const FlushDenormals mode;
  const Blend& blend = contents_->blend;
  if (!(coverage > 0 && coverage < 1)) {
    throw InputError("interval", "the coverage is not between 0 and 1",
                     "Give a share such as 0.9.");
  }
  check_interval(blend, coverage, "the model");
  const std::vector<double> factors = blend.calibration.factors(coverage);
  const Transforms transforms = transforms_of(contents_->model.schema.targets);
  const size_t outputs = factors.size();
  contents_->predict_in_panels(
      x, rows, [&](const auto&, const auto& result, size_t row, size_t place) {
        for (size_t o = 0; o < outputs; ++o) {
          std::tie(low[place * outputs + o], high[place * outputs + o]) =
              blend.bounds(o, factors[o], transforms[o], x + place * contents_->inputs.size(),
                           result.means[row * outputs + o], result.deviations[row * outputs + o]);
        }
      });
}

void Net::jacobian(const double* x, size_t rows, double* y, double* jacobian) const {
  const FlushDenormals mode;
  differentiate_blend(contents_->blend, x, rows, y, jacobian);
}

}  // namespace mlptrain
