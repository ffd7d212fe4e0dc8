#include "model/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mlptrain {
namespace {

constexpr size_t most_terms = 4;
constexpr size_t most_quantiles = 400;
// On fewer rows, one size serves everywhere.
constexpr size_t least_rows_for_terms = 30;
// A residual is scored against sizes that were fitted on the other parts of the rows.
constexpr size_t parts = 5;
// Rows times inputs times outputs. Beyond it, only every so many inputs are tried.
constexpr size_t most_work = 50'000'000;

constexpr size_t missing_bin = SizeTerm::most_knots;

// A feature's values, in bins of about equally many rows. The knots are the bins' medians.
struct BinnedFeature {
  size_t feature;
  std::vector<double> values;
  std::vector<double> knots;
  std::vector<std::uint8_t> bins;

  BinnedFeature(size_t index, std::vector<double> all) : feature(index), values(std::move(all)) {
    constexpr size_t most_sorted = 500;
    std::vector<double> sorted;
    for (size_t i = 0, count = std::min(values.size(), most_sorted); i < count; ++i) {
      sorted.push_back(values[share(values.size(), {i, count}).begin]);
    }
    std::erase_if(sorted, [](double value) { return std::isnan(value); });
    std::ranges::sort(sorted);
    const size_t count = std::clamp<size_t>(static_cast<size_t>(std::sqrt(values.size()) / 3), 3,
                                            SizeTerm::most_knots);
    std::vector<double> tops;
    for (size_t begin = 0; begin < sorted.size();) {  // Equal values stay in one bin.
      const size_t last = begin + divide_up(sorted.size() - begin, count - knots.size()) - 1;
      const size_t end = std::ranges::upper_bound(sorted, sorted[last]) - sorted.begin();
      knots.push_back(sorted[(begin + end) / 2]);
      tops.push_back(end < sorted.size() ? sorted[last] : HUGE_VAL);
      begin = end;
    }
    for (const double value : values) {
      const size_t bin = std::ranges::count_if(tops, [&](double top) { return top < value; });
      bins.push_back(static_cast<std::uint8_t>(std::isnan(value) ? missing_bin : bin));
    }
  }
};

// The means of `left` in the feature's bins, and the sum of squares that they explain.
std::pair<SizeTerm, double> fit_term(const BinnedFeature& feature, std::span<const size_t> rows,
                                     std::span<const double> left) {
  std::array<double, missing_bin + 1> sums{};
  std::array<double, missing_bin + 1> counts{};
  for (const size_t row : rows) {
    sums[feature.bins[row]] += left[row];
    ++counts[feature.bins[row]];
  }
  SizeTerm term{feature.feature};
  double gain = 0;
  for (size_t i = 0; !feature.knots.empty() && i < SizeTerm::most_knots; ++i) {
    const size_t bin = std::min(i, feature.knots.size() - 1);
    term.knots[i] = feature.knots[bin];
    term.values[i] = sums[bin] / (counts[bin] + 2);  // A bin of few rows is drawn toward zero.
    gain += i == bin ? term.values[i] * sums[bin] : 0;
  }
  return {term, gain};
}

// Adds the term that explains most, for as long as that is more than chance would give the best of
// so many features.
OutputCalibration fit_sizes(std::span<const BinnedFeature> features, std::span<const size_t> rows,
                            std::vector<double> left) {
  OutputCalibration fitted;
  const auto count = static_cast<double>(rows.size());
  for (const size_t row : rows) {
    fitted.level += left[row] / count;
  }
  std::ranges::for_each(left, [&](double& value) { value -= fitted.level; });
  while (rows.size() >= least_rows_for_terms && fitted.terms.size() < most_terms) {
    double variance = 0;
    for (const size_t row : rows) {
      variance += left[row] * left[row] / count;
    }
    const BinnedFeature* best = nullptr;
    double best_excess = 0;
    for (const BinnedFeature& feature : features) {
      const double freedom = std::max<double>(1, static_cast<double>(feature.knots.size()) - 1);
      const double chance = freedom + std::sqrt(2 * freedom) + 2 * std::log(features.size());
      const double excess = fit_term(feature, rows, left).second - chance * variance;
      best = excess > best_excess ? &feature : best;
      best_excess = std::max(best_excess, excess);
    }
    if (best == nullptr) {
      break;
    }
    const SizeTerm& term = fitted.terms.emplace_back(fit_term(*best, rows, left).first);
    for (const size_t row : rows) {
      left[row] -= term(best->values[row]);
    }
  }
  return fitted;
}

std::vector<double> column_of(const double* first, size_t rows, size_t stride) {
  std::vector<double> values(rows);
  for (size_t row = 0; row < rows; ++row) {
    values[row] = first[row * stride];
  }
  return values;
}

// The logarithms of the residuals' sizes, kept from minus infinity.
std::vector<double> log_sizes(std::vector<double> errors) {
  std::ranges::for_each(errors, [](double& error) { error = std::abs(error); });
  std::vector<double> sorted = errors;
  std::erase(sorted, 0.0);
  const auto low = sorted.begin() + std::ssize(sorted) / 20;
  std::ranges::nth_element(sorted, low);
  const double floor = sorted.empty() ? 1e-300 : *low;
  std::ranges::for_each(errors, [&](double& error) { error = std::log(error + floor); });
  return errors;
}

OutputCalibration calibrate_output(const Residuals& residuals, size_t output,
                                   std::span<const BinnedFeature> features) {
  const size_t rows = residuals.inputs.rows;
  const size_t outputs = residuals.means.size() / rows;
  const std::vector<double> sizes = log_sizes(column_of(&residuals.errors[output], rows, outputs));
  const auto fit_without = [&](size_t part) {
    std::vector<size_t> chosen(rows);
    std::iota(chosen.begin(), chosen.end(), 0);
    std::erase_if(chosen, [&](size_t row) { return row % parts == part; });
    return fit_sizes(features, chosen, sizes);
  };
  OutputCalibration whole = fit_without(parts);
  std::vector<double> scores(rows);
  for (size_t part = 0; part < parts; ++part) {
    const OutputCalibration others = rows < least_rows_for_terms ? whole : fit_without(part);
    for (size_t row = part; row < rows; row += parts) {
      const size_t at = row * outputs + output;
      scores[row] = std::abs(residuals.errors[at]) / others.typical_size(residuals.inputs.row(row),
                                                                         residuals.means[at],
                                                                         residuals.deviations[at]);
    }
  }
  std::ranges::sort(scores);
  for (size_t i = 1, count = std::min(rows, most_quantiles); i <= count; ++i) {
    whole.quantiles.push_back(scores[divide_up(i * rows, count) - 1]);
  }
  return whole;
}

}  // namespace

double SizeTerm::operator()(double x) const {
  const size_t above = std::ranges::count_if(knots, [&](double knot) { return knot <= x; });
  if (above == 0 || above == most_knots) {
    return std::isnan(x) ? 0 : above == 0 ? values.front() : values.back();
  }
  const double place = (x - knots[above - 1]) / (knots[above] - knots[above - 1]);
  return values[above - 1] + place * (values[above] - values[above - 1]);
}

double OutputCalibration::typical_size(const double* inputs, double mean, double deviation) const {
  double sum = level;
  for (const SizeTerm& term : terms) {
    sum += term(term.feature == 0 ? mean : inputs[term.feature - 1]);
  }
  // The geometric mean of a normal variable's size is about half of its deviation.
  return std::max(2 * std::exp(sum), deviation);
}

// A new score falls at or below the k-th of n with a probability of k / (n + 1).
std::vector<double> Calibration::factors(double coverage) const {
  const auto rank = std::clamp<size_t>(
      static_cast<size_t>(std::ceil(coverage * static_cast<double>(rows + 1) - 1e-9)), 1, rows);
  std::vector<double> found(outputs.size());
  std::ranges::transform(outputs, found.begin(), [&](const OutputCalibration& output) {
    return output.quantiles[(rank - 1) * output.quantiles.size() / rows];
  });
  return found;
}

Calibration calibrate(const Residuals& residuals) {
  const Block inputs = residuals.inputs;
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (inputs.rows == 0 || !std::ranges::all_of(residuals.errors, is_finite)) {
    return {};
  }
  const size_t outputs = residuals.means.size() / inputs.rows;
  const size_t stride = divide_up(residuals.means.size() * residuals.input_count, most_work);
  std::vector<BinnedFeature> features;
  for (size_t input = 0; input < residuals.input_count; input += stride) {
    features.emplace_back(1 + input, column_of(inputs.values + input, inputs.rows, inputs.width));
  }
  Calibration calibration{inputs.rows};
  for (size_t output = 0; output < outputs; ++output) {
    features.emplace_back(0, column_of(&residuals.means[output], inputs.rows, outputs));
    calibration.outputs.push_back(calibrate_output(residuals, output, features));
    features.pop_back();
  }
  return calibration;
}

}  // namespace mlptrain
