#include <numeric>

#include "formats/text/lines.hpp"
#include "model/decades.hpp"
#include "model/sensitivity.hpp"
#include "report/diagnostics.hpp"

namespace mlptrain::reporting {
namespace {

constexpr size_t most_outputs = 128;
constexpr size_t most_leaders = 3;
constexpr double least_importance = 0.005;
constexpr size_t curve_points = 17;
constexpr size_t curve_rows = 16;
// Multiplications: a few milliseconds' worth buys more than the fewest rows, and the importances
// and the curves each stop at about half a second's.
constexpr size_t usual_work = 200'000'000;
constexpr size_t most_work = 20'000'000'000;

struct Curves {
  bool spans_decades = false;
  std::vector<double> inputs;
  std::vector<double> outputs;  // [point][output]
};

std::vector<double> values_in(Block rows, size_t column) {
  std::vector<double> values;
  for (size_t row = 0; row < rows.rows; ++row) {
    values.insert(values.end(), std::isnan(rows.row(row)[column]) ? 0 : 1, rows.row(row)[column]);
  }
  return values;
}

class Tracer {
 public:
  Tracer(const Blend& blend, const RowSample& sample)
      : blend_(blend), predictor_(blend, 1), sample_(sample.thinned(1000)) {
    for (const Variable& input : model_.schema.inputs) {
      is_text_.insert(is_text_.end(), input.width, !input.categories.empty());
    }
  }

  std::vector<OutputDependences> trace(size_t rows) {
    const auto importance = measure_importance(predictor_, model_, sample_.thinned(rows).block());
    const std::vector<std::string> names =
        model_.is_classifier() ? model_.schema.classes : column_names(model_.schema.targets);
    std::vector<OutputDependences> found;
    for (size_t i = 0, count = std::min(names.size(), most_outputs); i < count; ++i) {
      const size_t output = share(names.size(), {i, count}).begin;
      found.push_back(trace_output(output, importance[output]));
      found.back().name = as_utf8(names[output]);
    }
    return found;
  }

 private:
  OutputDependences trace_output(size_t output, const std::vector<double>& importance) {
    OutputDependences found;
    found.spans_decades =
        targets_[output].kind == Transform::log ||
        (!model_.is_classifier() &&
         spans_decades(values_in(sample_.block(), is_text_.size() + output), Side::targets));
    std::vector<size_t> order(importance.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](size_t i) {
      return !(std::isfinite(importance[i]) && importance[i] >= least_importance);
    });
    std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return importance[i]; });
    order.resize(std::min(order.size(), most_leaders));
    for (const size_t input : order) {
      const Curves& curves = curves_of(input);
      Dependence dependence{as_utf8(input_names_[input]), importance[input], curves.spans_decades};
      for (size_t point = 0; point < curves.inputs.size(); ++point) {
        const double value = targets_[output].inverse(
            curves.outputs[point * model_.network.spec.outputs() + output]);
        if (std::isfinite(value)) {
          dependence.inputs.push_back(curves.inputs[point]);
          dependence.outputs.push_back(value);
        }
      }
      found.leaders.push_back(std::move(dependence));
    }
    return found;
  }

  const Curves& curves_of(size_t input) {
    const auto [entry, is_new] = curves_.try_emplace(input);
    Curves& curves = entry->second;
    const size_t work = curves_.size() * curve_points * curve_rows * blend_.parameter_count();
    const std::vector<double> values = values_in(sample_.block(), input);
    if (!is_new || is_text_[input] || values.empty() || work > most_work) {
      return curves;
    }
    Transform spacing = transforms_of(model_.schema.inputs)[input];
    spacing = spans_decades(values, Side::inputs) ? Transform{Transform::log} : spacing;
    curves.spans_decades = spacing.kind == Transform::log;
    const auto [least, most] = std::ranges::minmax(values);
    for (size_t point = 0; point < curve_points; ++point) {
      const double place = static_cast<double>(point) / (curve_points - 1);
      curves.inputs.push_back(spacing.inverse(std::lerp(spacing(least), spacing(most), place)));
    }
    curves.outputs = measure_dependence(predictor_, model_, sample_.thinned(curve_rows).block(),
                                        input, curves.inputs);
    return curves;
  }

  const Blend& blend_;
  const Model& model_ = blend_.first();
  BlendPredictor predictor_;
  RowSample sample_;
  std::vector<std::string> input_names_ = column_names(model_.schema.inputs);
  Transforms targets_ = transforms_of(model_.schema.targets);
  std::vector<bool> is_text_;
  std::map<size_t, Curves> curves_;
};

}  // namespace

std::vector<OutputDependences> find_dependences(const Blend& blend, const RowSample& sample) {
  constexpr size_t least_rows = 32;
  const size_t row_work = total_width(blend.first().schema.inputs) * blend.parameter_count();
  // What single pixels do to a class is not worth the wait.
  if (sample.size() < 2 ||
      row_work > (blend.first().is_classifier() ? usual_work : most_work) / least_rows) {
    return {};
  }
  return Tracer(blend, sample).trace(std::clamp<size_t>(usual_work / row_work, least_rows, 256));
}

}  // namespace mlptrain::reporting
