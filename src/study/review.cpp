#include "study/review.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "model/assessment.hpp"
#include "model/decades.hpp"

namespace mlptrain {
namespace {

// More rows would make an interval's coverage no surer than to 0.4%, and only cost time.
constexpr size_t most_calibration_rows = 5000;
// Up to this R², a model explains no more than luck would.
constexpr double luckiest_r2 = 0.02;
constexpr const char* remedy_for_slopes =
    "Check that data.derivatives pairs the right columns, and that they are in the file's own "
    "units, without logarithms. Set train.derivative_weight = 0 to see the fit without them.";

// The blend's models by the fold that they did not see, each fold's with weights that add up to 1.
std::vector<Blend> split_by_fold(const Blend& blend, size_t folds) {
  std::map<size_t, Blend> by_fold;
  for (size_t i = 0; i < blend.models.size(); ++i) {
    by_fold[blend.models[i].fold % folds].add(blend.models[i], blend.weights[i]);
  }
  std::vector<Blend> parts;
  for (auto& [fold, part] : by_fold) {
    const double total = std::reduce(part.weights.begin(), part.weights.end());
    parts.emplace_back().add(std::move(part), 1 / total);
  }
  return parts;
}

// Rank 0 works alone here, for about half a second at most. Slopes take a slow pass for each
// output.
size_t affordable_rows(const Blend& blend) {
  constexpr size_t multiplications = 10'000'000'000;
  const Model& model = blend.first();
  const size_t passes =
      model.schema.derivatives.empty() ? 1 : 5 * (1 + model.network.spec.outputs());
  return std::max<size_t>(500, multiplications / (passes * blend.parameter_count()));
}

// How a blend does on its folds' samples.
class Examination {
 public:
  Examination(Study& study, const Blend& blend)
      : model_(blend.first()),
        assessment_(model_),
        residuals_(inputs_ + 3 * outputs_, model_.is_classifier() ? 0 : most_calibration_rows) {
    const std::vector<Blend> parts = split_by_fold(blend, study.folds());
    for (const Blend& part : parts) {
      Fold& fold = study.fold(part.first().fold);
      is_held_out_ = fold.sizes().validation_rows > 0;
      add(part, fold.raw_sample().thinned(affordable_rows(blend)));
    }
  }

  [[nodiscard]] bool is_held_out() const { return is_held_out_; }
  [[nodiscard]] Score score() const {
    Score score = pooled_score(scores_);
    assessment_.list_errors(score);
    return score;
  }
  /// Each target column's values, on some of the rows.
  [[nodiscard]] const std::vector<std::vector<double>>& targets() const { return targets_; }

  [[nodiscard]] Calibration calibration() const {
    if (!is_held_out_) {
      return {};
    }
    Residuals found{residuals_.block(), inputs_};
    for (size_t row = 0; row < found.inputs.rows; ++row) {
      const double* values = found.inputs.row(row) + inputs_;
      for (std::vector<double>* list : {&found.means, &found.deviations, &found.errors}) {
        list->insert(list->end(), values, values + outputs_);
        values += outputs_;
      }
    }
    return calibrate(found);
  }

 private:
  void add(const Blend& part, const RowSample& sample) {
    const Model& model = part.first();
    const Transforms transforms = transforms_of(model.schema.targets);
    BlendPredictor predictor(part, 1);
    MetricSums sums(model.network.spec, model.objective(), model.target_units());
    std::vector<double> residual(inputs_ + 3 * outputs_);
    const Block all = sample.block();
    const size_t most_rows = part.rows_at_once();
    for (size_t first = 0; first < all.rows; first += most_rows) {
      const Block block{all.row(first), std::min(most_rows, all.rows - first), all.width};
      const BlendPredictor::Result result = predictor(block);
      sums.add(result.scaled_rows, result.outputs);
      assessment_.add(part, block, result, sample.numbers().subspan(first));
      for (size_t row = 0; row < block.rows; ++row) {
        const double* values = block.row(row);
        for (size_t o = 0; o < targets_.size() && targets_[o].size() < 2000; ++o) {
          targets_[o].push_back(values[inputs_ + o]);
        }
        std::copy_n(values, inputs_, residual.begin());
        for (size_t o = 0; !model.is_classifier() && o < outputs_; ++o) {
          const double mean = residual[inputs_ + o] = result.means[row * outputs_ + o];
          residual[inputs_ + outputs_ + o] = result.deviations[row * outputs_ + o];
          residual[inputs_ + 2 * outputs_ + o] = mean - transforms[o](values[inputs_ + o]);
        }
        residuals_.add(residual.data(), 0);
      }
    }
    scores_.push_back(sums.score());
  }

  const Model& model_;
  size_t inputs_ = total_width(model_.schema.inputs);
  size_t outputs_ = model_.network.spec.outputs();
  bool is_held_out_ = false;
  Assessment assessment_;
  RowSample residuals_;  // A row has the inputs, and then the means, deviations and errors.
  std::vector<Score> scores_;
  std::vector<std::vector<double>> targets_{model_.target_scaling.size()};
};

std::string likely_cause(const Summary& summary, const Config& config) {
  const double held_out_loss = summary.validation.value_or(Score{}).find("loss").value_or(NAN);
  if (summary.steps == 0) {
    return "It took no step.";
  }
  if (!config.data.columns.derivatives.empty() && config.train.derivative_weight > 0) {
    return fmt::format("Likely the slopes contradict the values. {}", remedy_for_slopes);
  }
  if (summary.train_loss < 0.7 * held_out_loss) {
    return fmt::format(
        "It does fit the training rows, so it has learnt them by heart. Likely the inputs do not "
        "decide the target{}, or the rows are too few for this network.",
        config.data.columns.groups.empty() ? "" : " in a group that it has not seen");
  }
  if (config.data.scale == Scale::none) {
    return R"(Likely the columns need scaling: set data.scale = "standard".)";
  }
  return fmt::format(
      "It does not fit the training rows either. Likely the inputs do not decide the target: check "
      "data.targets, and that the rows of all files line up. Otherwise {}.",
      config.optimizer.type->is_full_batch()
          ? "raise train.steps"
          : "raise train.steps, or change optimizer.learning_rate");
}

// What was seen, or nothing if the model beats a constant.
std::string compare_with_constant(const Examination& examination, const Score& score,
                                  const Model& model) {
  const char* rows = examination.is_held_out() ? "held-out" : "training";
  if (!model.is_classifier()) {
    const double r2 = mean_r_squared(score.fitted());
    return r2 > luckiest_r2 || std::isnan(score.relative_error(false))
               ? ""
               : fmt::format("the model is no better than the mean: R2 is {:.2g} on the {} rows.",
                             r2, rows);
  }
  std::map<double, double> shares;
  double commonest = 0;
  const std::vector<double>& labels = examination.targets()[0];
  for (const double label : labels) {
    commonest = std::max(commonest, shares[label] += 1 / static_cast<double>(labels.size()));
  }
  const double accuracy = 1 - score.error();
  const double luck =
      std::sqrt(std::abs(commonest * (1 - commonest)) / static_cast<double>(score.rows));
  return accuracy > commonest + luck || accuracy == 1
             ? ""
             : fmt::format(
                   "the model is no better than the commonest class: it is right on {:.1f}% "
                   "of the {} rows, and that class has {:.1f}%.",
                   100 * accuracy, rows, 100 * commonest);
}

// One good output lifts the mean R² above a useless one.
std::optional<Finding> check_each_output(const Score& score) {
  std::vector<std::string> names;
  for (size_t o = 0; o < score.errors.size(); ++o) {
    const OutputScore& output = score.fitted()[o];
    if (output.variance > 0 && 1 - output.mse / output.variance <= luckiest_r2) {
      names.push_back(score.errors[o].name);
    }
  }
  if (names.empty()) {
    return std::nullopt;
  }
  return Finding{"Some outputs were not learnt",
                 fmt::format("for {}, the model is no better than the mean. Likely the inputs do "
                             "not decide such an output, or it needs more train.output_weights.",
                             quote_list(names))};
}

// R² alone would condemn a slope that is nearly constant, and relative errors one that is near 0.
std::optional<Finding> check_slopes(const Score& score) {
  std::vector<std::string> names;
  for (const OutputErrors& errors : score.derivative_errors) {
    if (!(errors.r2 > 0.5) && errors.median_relative_error > 0.5) {
      names.push_back(errors.name);
    }
  }
  if (names.empty()) {
    return std::nullopt;
  }
  return Finding{"Slopes are missed",
                 fmt::format("the model is over 50% off in most rows of {}. {}", quote_list(names),
                             remedy_for_slopes)};
}

// A small error in the user's units can hide a useless model of the small values.
std::optional<Finding> check_decades(const Examination& examination, const Score& score,
                                     const Model& model) {
  const Transforms transforms = transforms_of(model.schema.targets);
  std::vector<std::string> names;
  double worst = 0;
  for (size_t o = 0; o < score.errors.size(); ++o) {
    const OutputErrors& errors = score.errors[o];
    if (transforms[o].kind == Transform::none && errors.max_relative_error > 1 &&
        spans_decades(examination.targets()[o], Side::targets)) {
      names.push_back(errors.name);
      worst = std::max(worst, errors.median_relative_error);
    }
  }
  if (names.empty()) {
    return std::nullopt;
  }
  return Finding{"Small values are lost",
                 fmt::format("the values of {} span decades, and the small ones are far off: the "
                             "median error reaches {}. Name such a target in data.log.",
                             quote_list(names), format_share(worst))};
}

}  // namespace

std::vector<Finding> review(Study& study, Summary& summary, Products& products) {
  if (!products.model) {
    return {};
  }
  if (products.best_network) {
    products.best_network->calibration = Examination(study, *products.best_network).calibration();
  }
  const Model& model = products.model->first();
  const Examination examination(study, *products.model);
  const Score score = examination.score();
  products.model->calibration = examination.calibration();
  if (summary.validation && examination.is_held_out()) {
    summary.validation->errors = score.errors;
    summary.validation->derivative_errors = score.derivative_errors;
  }
  std::vector<Finding> findings;
  if (summary.status != Status::finished) {
    return findings;
  }
  // Weights on the classes trade accuracy away on purpose.
  const Config& config = products.best;
  const bool is_weighted = config.train.balances_classes || !config.train.class_weights.empty();
  if (const std::string seen = compare_with_constant(examination, score, model);
      !seen.empty() && !is_weighted) {
    findings.push_back({little_was_learnt, seen + ' ' + likely_cause(summary, config)});
  } else {
    for (const std::optional<Finding>& finding : {check_each_output(score), check_slopes(score)}) {
      if (finding) {
        findings.push_back(*finding);
      }
    }
  }
  if (const std::optional<Finding> finding = check_decades(examination, score, model)) {
    findings.push_back(*finding);
  }
  return findings;
}

}  // namespace mlptrain
