#include "study/tune/blending.hpp"

#include <cfloat>

#include "study/tune/rungs.hpp"
#include "study/tune/selection.hpp"

namespace mlptrain {
namespace {

// The rows fall into this many parts. Each is scored by a blend that was chosen on the others.
constexpr size_t parts = 10;
constexpr size_t most_entrants = 64;
constexpr size_t most_blended_parameters = 3'000'000;

// The leaders' networks. An entrant is one seed of one setting: a network for each fold.
class Entrants {
 public:
  Entrants(const Results& results, const Leaderboard& leaderboard)
      : results_(results), study_(results.study()) {
    const std::vector<TrialSummary>& leaders = leaderboard.leaders();
    const size_t best = results.states()[leaders[0].member].role.candidate;
    folds_ = std::min(study_.folds(), leaderboard.deciding_trials(best).size());
    for (const TrialSummary& leader : leaders) {
      const size_t candidate = results.states()[leader.member].role.candidate;
      if (leader.standing.rung != leaders[0].standing.rung || leader.standing.has_failures ||
          !study_.have_same_rows(candidate, best)) {
        continue;
      }
      const std::span<const size_t> trials = leaderboard.deciding_trials(candidate);
      const size_t seeds = std::min(trials.size() / folds_, most_entrants / leaders.size());
      settings.push_back({size(), size() + seeds});
      members.push_back(leader.member);
      trials_.insert(trials_.end(), trials.begin(), trials.begin() + seeds * folds_);
    }
    const Config config = study_.config_of(TrialRole{best});
    recipe = study_.plan_of({best}, config).recipe(config);
  }

  [[nodiscard]] size_t size() const { return trials_.size() / folds_; }
  [[nodiscard]] size_t folds() const { return folds_; }
  [[nodiscard]] std::span<const size_t> trials_of(size_t entrant) const {
    return std::span(trials_).subspan(entrant * folds_, folds_);
  }

  // Calls `visit(model, row, part, predictions)` for each of a fold's held-out rows, as the first
  // entrant's model sees it. `predictions[entrant][output]` are transformed targets, or
  // probabilities.
  void predict(size_t fold, const auto& visit) const {
    std::deque<Model> models;
    std::deque<Predictor> predictors;
    std::vector<Fold*> tables;
    for (size_t entrant = 0; entrant < size(); ++entrant) {
      const std::span<const size_t> trial = trials_of(entrant).subspan(fold, 1);
      predictors.emplace_back(models.emplace_back(results_.blend_of(trial).first()), 1);
      tables.push_back(&study_.fold(study_.fold_of(results_.states()[trial[0]].role)));
    }
    const DatasetSizes& sizes = tables[0]->sizes();
    const size_t block_rows = std::max<size_t>(64, (1 << 16) / sizes.outputs);
    std::vector<std::vector<double>> predictions(size());
    for (size_t first = 0; first < sizes.validation_rows; first += block_rows) {
      const Range block{sizes.training_rows + first,
                        sizes.training_rows + std::min(first + block_rows, sizes.validation_rows)};
      for (size_t entrant = 0; entrant < size(); ++entrant) {
        predictions[entrant].resize(block.size() * sizes.outputs);
        double* values = predictions[entrant].data();
        tables[entrant]->visit_rows({&block, 1}, [&](Rows rows) {
          const float* outputs = predictors[entrant](rows).outputs;
          for (size_t row = 0; row < rows.size(); ++row, values += sizes.outputs) {
            unscale(models[entrant], {outputs + row * sizes.outputs, sizes.outputs}, values);
          }
        });
      }
      size_t row = 0;
      std::vector<double> of_row(size() * sizes.outputs);
      tables[0]->visit_rows({&block, 1}, [&](Rows rows) {
        for (const float* scaled : rows) {
          for (size_t entrant = 0; entrant < size(); ++entrant) {
            std::copy_n(&predictions[entrant][row * sizes.outputs], sizes.outputs,
                        &of_row[entrant * sizes.outputs]);
          }
          visit(models[0], scaled, (fold + first + row++) % parts, of_row);
        }
      });
    }
  }

  std::vector<Range> settings;
  std::vector<size_t> members;  // of each setting
  Recipe recipe;                // the best one's

 private:
  const Results& results_;
  Study& study_;
  size_t folds_ = 1;
  std::vector<size_t> trials_;
};

// For each part of the rows. An output's errors count in its own deviations, and a classifier's are
// those of its probabilities.
std::vector<ErrorProducts> multiply_errors(const Entrants& entrants, const Score& best) {
  const Objective& objective = entrants.recipe.objective;
  const size_t outputs = entrants.recipe.spec.outputs();
  const size_t count = entrants.size();
  std::vector<ErrorProducts> products(parts, ErrorProducts(count * count));
  std::vector<double> errors(count);
  const auto add_row = [&](const Model& model, const float* row, size_t part,
                           std::span<const double> predictions) {
    const float* targets = row + model.network.spec.inputs();
    const auto label = static_cast<size_t>(model.is_classifier() ? *targets : 0);
    for (size_t o = 0; o < outputs; ++o) {
      double weight =
          objective.has_row_weights ? targets[target_count(objective.loss, outputs)] : 1;
      double truth = label == o ? 1 : 0;
      if (model.is_classifier()) {
        weight *= objective.output_weight(label);
      } else {
        const double variance = best.fitted()[o].variance;
        weight *= variance > 0 ? objective.output_weight(o) / variance : 0;
        truth = model.target_scaling.offsets[o] + model.target_scaling.divisor(o) * targets[o];
      }
      for (size_t i = 0; i < count; ++i) {
        errors[i] = predictions[i * outputs + o] - truth;
      }
      for (size_t i = 0; i < count; ++i) {
        for (size_t j = 0; j < count; ++j) {
          products[part][i * count + j] += weight * errors[i] * errors[j];
        }
      }
    }
  };
  for (size_t fold = 0; fold < entrants.folds(); ++fold) {
    entrants.predict(fold, add_row);
  }
  return products;
}

ErrorProducts sum_without(const std::vector<ErrorProducts>& products, size_t left_out) {
  ErrorProducts sum(products[0].size());
  for (size_t part = 0; part < parts; ++part) {
    for (size_t i = 0; part != left_out && i < sum.size(); ++i) {
      sum[i] += products[part][i];
    }
  }
  return sum;
}

// Of each fold, when each part of its rows is predicted with `weights[part]`.
std::vector<Score> score_blends(const Entrants& entrants,
                                const std::vector<std::vector<double>>& weights) {
  std::vector<Score> scores;
  std::vector<float> blended(entrants.recipe.spec.outputs());
  for (size_t fold = 0; fold < entrants.folds(); ++fold) {
    std::optional<MetricSums> sums;
    Scaling targets;
    entrants.predict(fold, [&](const Model& model, const float* row, size_t part,
                               std::span<const double> predictions) {
      if (!sums) {
        sums.emplace(model.network.spec, entrants.recipe.objective, model.target_units());
        targets = model.target_scaling;
      }
      for (size_t o = 0; o < blended.size(); ++o) {
        double mean = 0;
        for (size_t i = 0; i < entrants.size(); ++i) {
          mean += weights[part][i] * predictions[i * blended.size() + o];
        }
        blended[o] = model.is_classifier() ? static_cast<float>(std::log(std::max(mean, DBL_MIN)))
                                           : targets.to_network(o, mean);
      }
      sums->add({&row, 1}, blended.data());
    });
    if (sums) {
      scores.push_back(sums->score());
    }
  }
  return scores;
}

void choose_blend(const Results& results, const Leaderboard& leaderboard, Summary& summary,
                  TuneSummary& tune, Blend& blend) {
  const Entrants entrants(results, leaderboard);
  const size_t by_size = most_blended_parameters / entrants.recipe.spec.parameter_count();
  const size_t most =
      std::max<size_t>(1, std::min(most_blended_networks, by_size) / entrants.folds());
  const std::vector<ErrorProducts> products =
      multiply_errors(entrants, summary.validation.value_or(Score{}));
  std::vector<std::vector<double>> weights;
  for (size_t left_out = 0; left_out <= parts; ++left_out) {  // The last leaves out none.
    weights.push_back(select_ensemble(sum_without(products, left_out), entrants.settings, most));
  }
  const std::vector<Score> scores = score_blends(entrants, weights);
  summary.validation = pooled_score(scores);
  summary.spread = scores.size() > 1 ? std::optional(spread_of(scores)) : std::nullopt;

  blend = {};
  tune.blend.clear();
  for (size_t setting = 0; setting < entrants.settings.size(); ++setting) {
    // A setting's seeds count equally.
    TuneSummary::Share share{entrants.members[setting]};
    std::vector<size_t> trials;
    for (size_t i = entrants.settings[setting].begin; i < entrants.settings[setting].end; ++i) {
      if (weights.back()[i] > 0) {
        share.weight += weights.back()[i];
        std::ranges::copy(entrants.trials_of(i), std::back_inserter(trials));
      }
    }
    share.networks = trials.size();
    if (!trials.empty()) {
      blend.add(results.blend_of(trials), share.weight);
      tune.blend.push_back(share);
    }
  }
}

ModelCost cost_of(const Blend& blend) {
  BlendRowPredictor predictor(blend);
  const std::vector<double> inputs(total_width(blend.first().schema.inputs));
  std::vector<double> outputs(blend.first().network.spec.outputs());
  predictor(inputs.data(), outputs.data());
  const Stopwatch watch;
  double rows = 0;
  for (; watch.seconds() < 0.005; ++rows) {
    predictor(inputs.data(), outputs.data());
  }
  return {blend.network_count(), blend.parameter_count(), watch.seconds() / rows};
}

}  // namespace

void conclude_tuning(const Results& results, const Leaderboard& leaderboard, Summary& summary,
                     Products& products) {
  const Search& search = *results.study().search();
  TuneSummary tune{search.trials, search.folds};
  if (products.model && products.best_network) {
    tune.blend = {{summary.member, 1, products.model->network_count()}};
    if (!leaderboard.leaders().empty() && !leaderboard.leaders()[0].standing.has_failures) {
      choose_blend(results, leaderboard, summary, tune, *products.model);
    }
    tune.model = cost_of(*products.model);
    tune.best = cost_of(*products.best_network);
  }
  summary.tune = std::move(tune);
  if (Config::ValidationSection& validation = products.best.validation; validation.folds > 0) {
    validation.fraction = 1 / static_cast<double>(std::exchange(validation.folds, 0));
  }
}

}  // namespace mlptrain
