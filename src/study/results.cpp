#include "study/results.hpp"

#include <fmt/format.h>

#include "dataset/dataset.hpp"
#include "model/predictor.hpp"
#include "study/step_time.hpp"
#include "study/tune/rungs.hpp"

namespace mlptrain {
namespace {

// 64 MB. Every checkpoint holds what the finished trials keep, so beyond this they keep only the
// best candidate's weights, and thousands of trials need neither the memory nor the disk.
constexpr double most_kept_floats = 1 << 24;

InputError foreign_checkpoint(size_t steps) {
  return {fmt::format("the checkpoint of step {}", steps), "it holds the network of another run",
          "Move it away, or start again with --fresh."};
}

size_t steps_at_rung(size_t steps, size_t rung, size_t last_rung) {
  return rung < last_rung ? divide_up(steps_at_rung(steps, rung + 1, last_rung), 3) : steps;
}

}  // namespace

std::vector<std::vector<size_t>> group_by_setting(const Study& study) {
  std::vector<std::vector<size_t>> settings;
  std::map<std::string, size_t> known;
  const bool sweeps_seeds = std::ranges::any_of(study.config().sweep.axes, is_seed, &Axis::key) &&
                            !study.config().tunes();
  for (size_t candidate = 0; candidate < study.candidates(); ++candidate) {
    std::string name;
    for (const auto& [key, value] : sweeps_seeds ? study.choices_of(candidate) : Choices()) {
      name += is_seed(key) ? "" : config::to_toml(value) + '\n';
    }
    const size_t setting =
        sweeps_seeds ? known.emplace(name, settings.size()).first->second : candidate;
    settings.resize(std::max(settings.size(), setting + 1));
    settings[setting].push_back(candidate);
  }
  return settings;
}

Results::Results(Study& study, Checkpoint checkpoint)
    : study_(study),
      states_(std::move(checkpoint.trials)),
      trials_of_(study.candidates()),
      steps_taken_(checkpoint.steps),
      settings_(group_by_setting(study).size()) {
  const bool tunes = study.config().tunes();
  const size_t trials = study.candidates() * study.repeats();
  if (!tunes && !states_.empty() && states_.size() != trials) {
    throw foreign_checkpoint(steps_taken_);
  }
  states_.resize(tunes ? states_.size() : trials);
  for (size_t i = 0; i < states_.size(); ++i) {
    TrialRole& role = states_[i].role;
    role = tunes ? role : TrialRole{i / study.repeats(), i % study.repeats(), role.rung};
    if (role.candidate >= study.candidates()) {
      throw foreign_checkpoint(steps_taken_);
    }
    trials_of_[role.candidate].push_back(i);
    rung_ = std::max(rung_, role.rung);
  }
  const double floats = examine_candidates(checkpoint.model);
  keeps_states_ = !tunes && (trials == 1 || floats <= most_kept_floats);
  if (tunes && states_.empty()) {
    add(first_rung(*this));
  } else if (!tunes) {
    reopen_short_trials();
  }
  if (!study.config().has_members()) {  // Its files say what it runs on, which takes a session.
    states_[0].ending = Ending::paused;
  }
}

// Finds their lengths, and checks their states. Returns the floats that those will come to.
double Results::examine_candidates(const std::optional<Model>& saved) {
  double floats = 0;
  for (size_t candidate = 0; candidate < study_.candidates(); ++candidate) {
    const Config config = study_.config_of(TrialRole{candidate});
    const Plan plan = study_.plan_of({candidate}, config);
    const Recipe recipe = plan.recipe(config);  // It may refuse the config.
    lengths_.push_back({plan.steps(config), step_work(recipe)});
    bool fits = !saved || (saved->loss == config.train.loss &&
                           saved->network.spec.widths() == recipe.spec.widths());
    bool has_new_trials = trials_of(candidate).empty();
    for (const size_t index : trials_of(candidate)) {
      const TrainingState& state = states_[index].training;
      const TrialRole& role = states_[index].role;  // Its fold may have other ramps.
      const NetworkSpec spec = Plan{study_.fold(study_.fold_of(role)).sizes()}.spec(config);
      for (const size_t size : {state.parameters.size(), state.best_parameters.size()}) {
        fits = fits && (size == 0 || size == spec.parameter_count());
      }
      floats += static_cast<double>(config.optimizer.type->state_floats(spec) +
                                    2 * spec.parameter_count());
      has_new_trials = has_new_trials || state.counters.step == 0;
    }
    if (!fits) {
      throw foreign_checkpoint(steps_taken_);
    }
    if (has_new_trials &&
        !config.model.init_from.empty()) {  // So that it is refused now, if at all.
      inherited_parameters(study_.fold(study_.fold_of({candidate})).dataset(), config, recipe.spec,
                           0);
    }
  }
  return floats;
}

void Results::add(const std::vector<TrialRole>& roles) {
  for (const TrialRole& role : roles) {
    trials_of_[role.candidate].push_back(states_.size());
    states_.emplace_back().role = role;
  }
}

// A trimmed trial has no optimizer state, and no weights either once it is beaten. It cannot go on,
// but training it again passes through the same weights. That also restores a beaten trial that
// stopped early, which may now turn out to be the best.
void Results::reopen_short_trials() {
  const auto is_short = [](const TrialState& trial) {
    return trial.ending == Ending::finished && trial.training.counters.step < trial.role.steps;
  };
  for (TrialState& trial : states_) {
    TrialRole& role = trial.role;
    role.steps = steps_at_rung(lengths_[role.candidate].steps, role.rung, last_rung());
  }
  const bool has_grown = std::ranges::any_of(states_, is_short) || has_news_;
  for (TrialState& trial : states_) {
    if (!has_grown || trial.role.rung < rung_) {
      continue;
    }
    if (trial.is_trimmed && (is_short(trial) || trial.training.parameters.empty())) {
      trial = {.role = trial.role};
      ++restarted_;
    } else if (is_short(trial)) {
      trial.ending = Ending::paused;
    }
    trial.ensemble = {};
  }
}

size_t Results::last_rung() const {
  if (study_.config().tunes()) {
    return final_rung;
  }
  const bool halves = study_.config().sweep.halving && settings_ > 1;
  return !halves ? 0 : settings_ >= 27 ? 3 : settings_ >= 9 ? 2 : 1;
}

void Results::promote(std::span<const std::vector<TrialSummary>> ranking) {
  ++rung_;
  has_news_ = true;
  study_.config().tunes() ? add(next_rung(*this, ranking)) : halve(ranking);
}

void Results::halve(std::span<const std::vector<TrialSummary>> ranking) {
  size_t survivors = settings_;
  for (size_t rung = 0; rung < rung_; ++rung) {
    survivors = divide_up(survivors, 3);
  }
  for (size_t place = 0; place < ranking.size(); ++place) {
    for (const TrialSummary& candidate : ranking[place]) {
      const bool survives = place < survivors && candidate.standing.rung + 1 == rung_;
      for (const size_t index : trials_of(states_[candidate.member].role.candidate)) {
        TrialState& trial = states_[index];
        trial.role.rung = survives ? rung_ : trial.role.rung;
        trial.ending =
            !survives && trial.ending == Ending::finished ? Ending::pruned : trial.ending;
      }
    }
  }
  reopen_short_trials();
}

Trial Results::trial(size_t index) const {
  const TrialRole& role = states_[index].role;
  Trial trial{index, study_.fold_of(role)};
  trial.choices = study_.choices_of(role);
  const Config config = with_choices(study_.config(), trial.choices);
  trial.plan = study_.plan_of(role, config);
  trial.keeps_state = keeps_states_;
  trial.state = states_[index];
  if (!config.model.init_from.empty() && trial.state.training.parameters.empty()) {
    trial.state.training.parameters =
        inherited_parameters(study_.fold(trial.fold).dataset(), config, trial.plan.spec(config),
                             role.repeat / study_.folds());
  }
  return trial;
}

void Results::record(size_t index, TrialState state) {
  steps_taken_ += state.training.counters.step - states_[index].training.counters.step;
  state.role = states_[index].role;
  states_[index] = std::move(state);
  has_news_ = true;
  if (const TrialRole& role = states_[index].role; !study_.config().tunes()) {
    states_[trials_of(role.candidate)[role.repeat % study_.folds()]].ensemble = {};
  }
}

void Results::release_weights(size_t index) {
  if (states_[index].is_trimmed) {
    states_[index].training.parameters = std::vector<float>();
  }
}

size_t Results::count(Status status) const {
  return std::ranges::count(states_, status, &TrialState::status);
}

Checkpoint Results::checkpoint() {
  has_news_ = false;
  Checkpoint checkpoint{steps_taken_, states_};
  if (!study_.config().has_members()) {
    checkpoint.model = blend_of(trials_of(0)).first();
  }
  return checkpoint;
}

Blend Results::blend_of(std::span<const size_t> trials) const {
  std::map<size_t, Model> by_fold;
  double networks = 0;
  for (const size_t index : trials) {
    const TrialState& trial = states_[index];
    if (trial.result().empty()) {
      continue;
    }
    ++networks;
    Fold& fold = study_.fold(study_.fold_of(trial.role));
    if (const auto found = by_fold.find(study_.fold_of(trial.role)); found != by_fold.end()) {
      found->second.other_members.push_back(trial.result());
    } else {
      const Config config = study_.config_of(trial.role);
      Network network{Plan{fold.sizes()}.spec(config)};
      network.parameters = trial.result();
      by_fold[study_.fold_of(trial.role)] =
          fold.model_of(std::move(network), config.train.huber_delta);
    }
  }
  Blend blend;
  for (auto& [fold, model] : by_fold) {
    const double weight = static_cast<double>(model.member_count()) / networks;
    model.fold = fold;
    blend.add(std::move(model), weight);
  }
  return blend;
}

const Score& Results::ensemble_score(std::span<const size_t> trials) {
  TrialState& first = states_[trials.front()];
  Fold& fold = study_.fold(study_.fold_of(first.role));
  const DatasetSizes& sizes = fold.sizes();
  const bool is_needed = first.ensemble.metrics.empty() && sizes.validation_rows > 0;
  if (const Blend blend = is_needed ? blend_of(trials) : Blend(); !blend.models.empty()) {
    Predictor predictor(blend.first(), 1);
    const Config config = study_.config_of(first.role);
    MetricSums sums =
        study_.plan_of(first.role, config).recipe(config).metric_sums(blend.first().target_units());
    const Range rows{sizes.training_rows, sizes.training_rows + sizes.validation_rows};
    const size_t most = blend.rows_at_once();
    fold.visit_rows({&rows, 1}, [&](Rows block) {
      for (size_t row = 0; row < block.size(); row += most) {
        const Rows some = block.subspan(row, std::min(most, block.size() - row));
        sums.add(some, predictor(some).outputs);
      }
    });
    first.ensemble = sums.score();
  }
  return first.ensemble;
}

}  // namespace mlptrain
