#include "study/results.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "dataset/dataset.hpp"
#include "model/predictor.hpp"

namespace mlptrain {
namespace {

// 64 MB. Every checkpoint holds what the finished trials keep, so beyond this they keep only the
// best candidate's weights, and thousands of trials need neither the memory nor the disk.
constexpr double most_kept_floats = 1 << 24;

// Candidates can be compared only under the same weights. Those of outputs apply to scaled errors,
// so the loss serves best for them, wherever all candidates have the same one.
Criterion criterion_for(const Study& study) {
  const Config& config = study.config();
  if (is_swept(config, "data.weights") || is_swept(config, "train.class_weights") ||
      is_swept(config, "train.output_weights")) {
    return Criterion::plain;
  }
  const bool has_one_loss = study.fold_count() == 1 && !is_swept(config, "train.huber_delta");
  return has_one_loss && !config.train.output_weights.empty() &&
                 config.train.loss != Loss::cross_entropy
             ? Criterion::weighted_loss
             : Criterion::weighted_error;
}

}  // namespace

Results::Results(Study& study, Checkpoint checkpoint, Logger& logger)
    : study_(study),
      logger_(logger),
      states_(std::move(checkpoint.trials)),
      steps_taken_(checkpoint.steps),
      criterion_(criterion_for(study)) {
  bool fits = states_.empty() || states_.size() == study.trials();
  states_.resize(study.trials());
  double floats = 0;
  for (size_t candidate = 0; candidate < study.candidates(); ++candidate) {
    const Config config = candidate_config(study.config(), candidate);
    const NetworkSpec spec = study.plan_of(candidate).recipe(config).spec;  // It may refuse them.
    steps_.push_back(study.plan_of(candidate).steps(config));
    for (const TrialState& trial : trials_of(candidate)) {
      const TrainingState& state = trial.training;
      for (const size_t size : {state.parameters.size(), state.best_parameters.size()}) {
        fits = fits && (size == 0 || size == spec.parameter_count());
      }
      floats += static_cast<double>(config.optimizer.type->state_floats(spec) +
                                    2 * spec.parameter_count());
    }
    fits =
        fits && (!checkpoint.model || (checkpoint.model->loss == config.train.loss &&
                                       checkpoint.model->network.spec.widths() == spec.widths()));
  }
  if (!fits) {
    throw InputError(fmt::format("the checkpoint of step {}", steps_taken_),
                     "it holds the network of another run",
                     "Move it away, or start again with --fresh.");
  }
  keeps_states_ = states_.size() == 1 || floats <= most_kept_floats;
  reopen_lengthened_trials();
  if (!study.config().has_members()) {  // Its files say what it runs on, which takes a session.
    states_[0].ending = Ending::paused;
  }
  for (size_t candidate = 0; candidate < study.candidates(); ++candidate) {
    note_if_ended(candidate);
  }
}

// A trimmed trial has no optimizer state, and no weights either once it is beaten. It cannot go on,
// but training it again passes through the same weights. That also restores a beaten trial that
// stopped early, which may now turn out to be the best.
void Results::reopen_lengthened_trials() {
  std::vector<bool> is_short(states_.size());
  for (size_t i = 0; i < states_.size(); ++i) {
    is_short[i] = states_[i].ending == Ending::finished &&
                  states_[i].training.counters.step < steps_[i / study_.members()];
  }
  const bool is_lengthened = std::ranges::count(is_short, true) > 0;
  for (size_t i = 0; is_lengthened && i < states_.size(); ++i) {
    TrialState& trial = states_[i];
    if (trial.is_trimmed && (is_short[i] || trial.training.parameters.empty())) {
      trial = {};
      ++restarted_;
    } else if (is_short[i]) {
      trial.ending = Ending::paused;
    }
    trial.ensemble = {};
  }
}

std::vector<Trial> Results::unfinished_trials() {
  std::vector<Trial> trials;
  for (size_t index = 0; index < states_.size(); ++index) {
    if (states_[index].status() != Status::stopped) {
      continue;
    }
    const size_t candidate = index / study_.members();
    Trial& trial = trials.emplace_back();
    trial.index = index;
    trial.fold = study_.fold_of(candidate);
    trial.plan = study_.plan_of(candidate);
    trial.steps = steps_[candidate];
    trial.keeps_state = keeps_states_;
    trial.state = states_[index];
    if (!study_.config().model.init_from.empty() && trial.state.training.parameters.empty()) {
      const Config config = study_.config_of(trial);
      trial.state.training.parameters =
          inherited_parameters(study_.fold(trial.fold).dataset(), config, trial.plan.spec(config),
                               index % study_.members());
    }
  }
  return trials;
}

void Results::record(std::map<size_t, TrialState> updates) {
  for (auto& [index, state] : updates) {
    const size_t step = state.training.counters.step;
    if (state.status() == Status::failed && study_.config().has_members()) {
      logger_.warn(fmt::format("member {} failed after {}, and the others go on: {}{}", index,
                               count_of(step, "step"), reason_for(state.ending), state.detail));
    }
    steps_taken_ += step - states_[index].training.counters.step;
    states_[index] = std::move(state);
    trials_of(index / study_.members()).front().ensemble = {};
    note_if_ended(index / study_.members());
  }
}

// An ensemble takes time to score, so it waits until the checkpoint is safe.
void Results::note_if_ended(size_t candidate) {
  const std::span<TrialState> trials = trials_of(candidate);
  if (std::ranges::find(trials, Status::stopped, &TrialState::status) == trials.end()) {
    trials.size() > 1 ? unscored_.push_back(candidate) : compare_with_best(candidate);
  }
}

void Results::score_ensembles() {
  for (const size_t candidate : std::exchange(unscored_, {})) {
    compare_with_best(candidate);
  }
}

// Whichever of the two is beaten loses the weights of its trimmed trials.
void Results::compare_with_best(size_t candidate) {
  std::optional<TrialSummary> beaten = summarise_candidate(candidate, summarise_trials(candidate));
  if (!best_ || ranks_above(*beaten, *best_, criterion_)) {
    std::swap(best_, beaten);
  }
  for (TrialState& trial :
       beaten ? trials_of(beaten->member / study_.members()) : std::span<TrialState>()) {
    if (trial.is_trimmed) {
      trial.training.parameters = std::vector<float>();
    }
  }
}

size_t Results::count(Status status) const {
  return std::ranges::count(states_, status, &TrialState::status);
}

Checkpoint Results::checkpoint() {
  Checkpoint checkpoint{steps_taken_, states_};
  if (!study_.config().has_members()) {
    checkpoint.model = model_of(0);
  }
  return checkpoint;
}

std::optional<Model> Results::model_of(size_t candidate) {
  const Config config = candidate_config(study_.config(), candidate);
  std::optional<Model> model;
  for (const TrialState& trial : trials_of(candidate)) {
    if (!trial.result().empty() && model) {
      model->other_members.push_back(trial.result());
    } else if (!trial.result().empty()) {
      model = study_.fold(study_.fold_of(candidate))
                  .model_of({study_.plan_of(candidate).spec(config), trial.result()},
                            config.train.huber_delta);
    }
  }
  return model;
}

const Score& Results::ensemble_score(size_t candidate) {
  Score& score = trials_of(candidate).front().ensemble;
  const Plan plan = study_.plan_of(candidate);
  const bool is_needed = score.metrics.empty() && plan.data.validation_rows > 0;
  if (const std::optional<Model> model = is_needed ? model_of(candidate) : std::nullopt) {
    Predictor predictor(*model, 1);
    MetricSums sums = plan.recipe(candidate_config(study_.config(), candidate)).metric_sums();
    const Range rows{plan.data.training_rows, plan.data.training_rows + plan.data.validation_rows};
    study_.fold(study_.fold_of(candidate)).visit_rows({&rows, 1}, [&](Rows block) {
      sums.add(block, predictor(block).outputs);
    });
    score = sums.score(model->target_scaling);
  }
  return score;
}

std::vector<TrialSummary> Results::summarise_trials(size_t candidate) {
  const Config config = candidate_config(study_.config(), candidate);
  const Plan plan = study_.plan_of(candidate);
  const Order order = plan.order(config);
  std::vector<TrialSummary> summaries;
  for (const TrialState& trial : trials_of(candidate)) {
    const Counters& counters = trial.training.counters;
    const size_t member = summaries.size();
    TrialSummary& summary = summaries.emplace_back();
    summary.member = candidate * study_.members() + member;
    summary.choices = choices_of(study_.config(), candidate);
    if (study_.members() > 1) {
      std::erase_if(summary.choices, [](const auto& choice) { return choice.first == "seed"; });
      summary.choices.push_back({"seed", {static_cast<std::int64_t>(seed_of(config, member))}});
    }
    summary.status = trial.status();
    summary.reason = reason_for(trial.ending) + trial.detail;
    summary.steps = counters.step;
    summary.epochs =
        static_cast<double>(counters.step) / static_cast<double>(order.steps_per_epoch());
    summary.batch_size = plan.pins.batch_size;
    summary.ranks = trial.ranks;
    summary.threads = trial.threads;
    summary.backend = trial.backend;
    summary.seconds = counters.seconds;
    summary.train_loss = recent_loss(counters, order);
    if (!trial.validation.metrics.empty()) {
      summary.validation = {plan.data.validation_rows, trial.validation.metrics,
                            trial.validation.weighted};
    }
    summary.best_step = config.validation.patience > 0 ? trial.result_step : 0;
  }
  return summaries;
}

// Its best trial's figures. An ensemble has the score of the whole, and the mean training loss.
TrialSummary Results::summarise_candidate(size_t candidate, std::span<const TrialSummary> trials) {
  TrialSummary summary = ranked({trials.begin(), trials.end()}, criterion_).front();
  summary.choices = choices_of(study_.config(), candidate);
  if (trials.size() == 1 || summary.status == Status::failed) {
    return summary;
  }
  double losses = 0;
  double count = 0;
  for (const TrialSummary& trial : trials) {
    const bool counts = trial.status != Status::failed && trial.steps > 0;
    losses += counts ? trial.train_loss : 0;
    count += counts ? 1 : 0;
    summary.status = trial.status == Status::stopped ? trial.status : summary.status;
  }
  summary.train_loss = losses / count;
  if (const Score& score = ensemble_score(candidate); !score.metrics.empty()) {
    summary.validation = {study_.plan_of(candidate).data.validation_rows, score.metrics,
                          score.weighted};
  }
  return summary;
}

Summary Results::summarise(Ending ending) {
  std::vector<TrialSummary> members;
  std::vector<TrialSummary> ranking;
  for (size_t candidate = 0; candidate < study_.candidates(); ++candidate) {
    const std::vector<TrialSummary> trials = summarise_trials(candidate);
    ranking.push_back(summarise_candidate(candidate, trials));
    members.insert(members.end(), trials.begin(), trials.end());
  }
  ranking = ranked(std::move(ranking), criterion_);

  Summary summary{ranking.front()};
  summary.train_loss = members[summary.member].train_loss;  // Of one trial, as its other figures.
  summary.kernels = states_[summary.member].kernels;
  summary.ranks = study_.site().world.size();
  if (study_.config().has_members()) {
    summary.reason = summary.status == Status::failed ? "every member failed" : "";
    summary.members = std::move(members);
  }
  if (!study_.config().sweep.axes.empty()) {
    summary.ranking = std::move(ranking);
  }
  if (ending != Ending::finished) {
    summary.status = Status::stopped;
    summary.reason = reason_for(ending);
  }
  return summary;
}

}  // namespace mlptrain
