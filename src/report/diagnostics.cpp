#include "report/diagnostics.hpp"

#include <cmath>
#include <numeric>
#include "base/text.hpp"
#include "formats/text/lines.hpp"
#include "model/decades.hpp"
#include "model/predictor.hpp"

namespace mlptrain::reporting {
namespace {

constexpr size_t most_targets = 4;
constexpr size_t most_classes = 20;
constexpr size_t most_points = 800;
constexpr size_t histogram_bins = 41;

std::vector<const float*> evenly_spaced(Rows rows, size_t most) {
  std::vector<const float*> chosen(std::min(most, rows.size()));
  for (size_t i = 0; i < chosen.size(); ++i) {
    chosen[i] = rows[i * rows.size() / chosen.size()];
  }
  return chosen;
}

// A large model gets fewer rows, so that predicting them takes a few hundredths of a second.
size_t affordable_rows(const Model& model) {
  constexpr size_t multiplications = 1'000'000'000;
  const size_t each = model.network.spec.parameter_count() * model.member_count();
  constexpr size_t most_outputs_held = 1 << 22;
  return std::min(std::max<size_t>(multiplications / each, 200),
                  divide_up(most_outputs_held, model.network.spec.outputs()));
}

// The indices of the `count` largest values, in their own order.
std::vector<size_t> indices_of_largest(const std::vector<double>& values, size_t count) {
  std::vector<size_t> indices(values.size());
  std::iota(indices.begin(), indices.end(), 0);
  std::stable_sort(indices.begin(), indices.end(),
                   [&](size_t a, size_t b) { return values[a] > values[b]; });
  indices.resize(std::min(count, indices.size()));
  std::sort(indices.begin(), indices.end());
  return indices;
}

TargetFit fit_of(const Model& model, Rows rows, const float* outputs, size_t target) {
  const NetworkSpec& spec = model.network.spec;
  const size_t stride = divide_up(rows.size(), most_points);
  TargetFit fit{.histogram = std::vector<size_t>(histogram_bins)};
  const Scaling& scaling = model.target_scaling;
  const Transform transform = transforms_of(model.schema.targets)[target];
  std::vector<double> actuals(rows.size());
  std::ranges::transform(rows, actuals.begin(), [&](const float* row) {
    return transform.inverse(scaling.offsets[target] +
                             scaling.divisor(target) * row[spec.inputs() + target]);
  });
  fit.spans_decades = transform.kind == Transform::log || spans_decades(actuals, Side::targets);
  std::vector<double> residuals;
  for (size_t row = 0; row < rows.size(); ++row) {
    const double actual = actuals[row];
    const double predicted =
        transform.inverse(scaling.from_network(target, outputs[row * spec.outputs() + target]));
    const double residual = (predicted - actual) * (fit.spans_decades ? 100 / actual : 1);
    if (!std::isfinite(residual)) {
      continue;
    }
    residuals.push_back(residual);
    fit.largest_residual = std::max(fit.largest_residual, std::abs(residual));
    if (row % stride == 0) {
      fit.actual.push_back(actual);
      fit.predicted.push_back(predicted);
    }
  }
  double squares = 0;
  for (const double residual : residuals) {
    const double part = residual == 0 ? 0 : residual / fit.largest_residual;
    squares += part * part / static_cast<double>(residuals.size());
    ++fit.histogram[std::min(histogram_bins - 1,
                             static_cast<size_t>((part + 1) / 2 * histogram_bins))];
  }
  fit.rmse = fit.largest_residual * std::sqrt(squares);
  return fit;
}

void add_targets(Diagnostics& result, const Model& model, Rows rows, const float* outputs) {
  const NetworkSpec& spec = model.network.spec;
  std::vector<double> losses(spec.outputs());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < losses.size(); ++i) {
      const double error = outputs[row * losses.size() + i] - rows[row][spec.inputs() + i];
      const bool is_constant = model.target_scaling.scales[i] == 0;
      losses[i] += std::isnan(error) ? HUGE_VAL : is_constant ? 0 : error * error;
    }
  }
  const std::vector<std::string> names = column_names(model.schema.targets);
  for (const size_t target : indices_of_largest(losses, most_targets)) {
    result.targets.push_back(fit_of(model, rows, outputs, target));
    result.targets.back().name = as_utf8(names.at(target));
  }
}

void add_confusion(Diagnostics& result, const Model& model, Rows rows, const float* outputs) {
  const size_t classes = model.schema.classes.size();
  std::vector<std::pair<size_t, size_t>> choices;
  std::vector<double> mistakes(classes);
  for (const float* row : rows) {
    const auto actual = static_cast<size_t>(row[model.network.spec.inputs()]);
    const size_t predicted = std::max_element(outputs, outputs + classes) - outputs;
    outputs += classes;
    choices.emplace_back(actual, predicted);
    mistakes.at(actual) += actual != predicted ? 1 : 0;
    mistakes.at(predicted) += actual != predicted ? 1 : 0;
  }

  const std::vector<size_t> listed =
      indices_of_largest(mistakes, classes > most_classes ? most_classes - 1 : classes);
  std::vector<size_t> places(classes, listed.size());
  for (const size_t index : listed) {
    places[index] = result.classes.size();
    result.classes.push_back(as_utf8(model.schema.classes[index]));
  }
  if (listed.size() < classes) {
    result.classes.push_back(count_of(classes - listed.size(), "other"));
  }
  result.confusion.resize(result.classes.size() * result.classes.size());
  for (const auto& [actual, predicted] : choices) {
    ++result.confusion[places[actual] * result.classes.size() + places[predicted]];
  }
}

// The back ends do not expose hidden activations, so each layer runs as a linear model.
// `DoublePass` does, but takes up to 12 times as long: 0.3 s at the end of a run with 1.7 million
// parameters.
std::vector<size_t> count_dead_units(const Network& network, Rows sample) {
  constexpr double least_live_slope = 1e-3;
  const NetworkSpec& spec = network.spec;
  std::vector<const float*> rows = evenly_spaced(sample, 500);
  Buffer activations(rows.size() * spec.widest());
  std::vector<size_t> counts;
  for (const Layer& layer : std::span(spec.layers()).first(spec.layers().size() - 1)) {
    const float* parameters = network.parameters.data();
    const Model linear{.network = {NetworkSpec({layer.inputs, layer.outputs}),
                                   {parameters + layer.weights_at, parameters + layer.end()}}};
    Predictor predictor(linear, 1);
    const float* sums = predictor(Rows(rows)).outputs;
    std::vector<double> steepest(layer.outputs);
    for (size_t row = 0; row < rows.size(); ++row) {
      float* values = activations.data() + row * layer.outputs;
      for (size_t unit = 0; unit < layer.outputs; ++unit) {
        const Activated activated = activate(spec.activation(), *sums++);
        values[unit] = static_cast<float>(activated.value);
        steepest[unit] = std::max(steepest[unit], std::abs(activated.slope));
      }
      rows[row] = values;
    }
    counts.push_back(std::count_if(steepest.begin(), steepest.end(),
                                   [](double slope) { return slope < least_live_slope; }));
  }
  return counts;
}

}  // namespace

Diagnostics diagnose(const ReportSubject& subject) {
  const Model& model = subject.model;
  const std::vector<const float*> rows = evenly_spaced(subject.rows, affordable_rows(model));
  Diagnostics result{model.network.spec.widths(), rows.size(), subject.are_validation};
  for (const Finding& finding : subject.findings) {
    result.findings.push_back({finding.heading, as_utf8(finding.text)});
  }
  for (const auto& [column, unit] : subject.units) {
    result.units[as_utf8(column)] = as_utf8(unit);
  }
  if (rows.empty()) {
    return result;
  }
  Predictor predictor(model, 1);
  const float* outputs = predictor(Rows(rows)).outputs;
  if (model.is_classifier()) {
    add_confusion(result, model, rows, outputs);
  } else {
    add_targets(result, model, rows, outputs);
  }
  result.dead_units = count_dead_units(model.network, rows);
  result.dependences = find_dependences(subject.whole, subject.raw_rows);
  result.near_copies = share_with_near_copies(subject.rows, subject.training_rows,
                                              model.network.spec.inputs() - model.ramps.size());
  return result;
}

}  // namespace mlptrain::reporting
