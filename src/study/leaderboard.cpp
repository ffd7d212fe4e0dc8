#include "study/leaderboard.hpp"

namespace mlptrain {
namespace {

constexpr size_t most_blended_settings = 16;

Criterion criterion_for(const Study& study) {
  const Config& config = study.config();
  if (!study.record().pins.empty() && !study.record().pins[0].weighs_validation) {
    return Criterion::rmse;
  }
  // Only the user's units are the same with a logarithm and without.
  if (is_swept(config, "data.log") || is_swept(config, "data.signed_log")) {
    return Criterion::rmse;
  }
  // Candidates can be compared only under the same weights.
  if (is_swept(config, "data.weights") || is_swept(config, "train.class_weights") ||
      is_swept(config, "train.output_weights")) {
    return Criterion::plain;
  }
  // On the few rows of one fold, the accuracy has many ties and much luck.
  return config.tunes() && config.train.loss == Loss::cross_entropy ? Criterion::log_loss
                                                                    : Criterion::weighted;
}

// That of several parts together. Its score and its loss are means over those that have one.
Standing joint_standing(std::span<const TrialSummary> parts) {
  Standing joint{.status = Status::failed, .first_member = SIZE_MAX};
  const auto mean = [&](double Standing::*field) {
    double sum = 0;
    double count = 0;
    for (const TrialSummary& part : parts) {
      const Standing& own = part.standing;
      const bool counts = own.status != Status::failed && own.has_steps && !std::isnan(own.*field);
      sum += counts ? own.*field : 0;
      count += counts ? 1 : 0;
    }
    return sum / count;
  };
  for (const TrialSummary& part : parts) {
    const Standing& own = part.standing;
    if (own.status == Status::stopped || joint.status == Status::failed) {
      joint.status = own.status;
    }
    joint.has_steps = joint.has_steps || own.has_steps;
    joint.has_failures = joint.has_failures || own.has_failures;
    joint.rung = std::max(joint.rung, own.rung);
    joint.first_member = std::min(joint.first_member, own.first_member);
  }
  joint.score = mean(&Standing::score);
  joint.loss = mean(&Standing::loss);
  return joint;
}

}  // namespace

Leaderboard::Leaderboard(Results& results)
    : results_(results),
      study_(results.study()),
      criterion_(criterion_for(study_)),
      settings_(group_by_setting(study_)),
      setting_of_(study_.candidates()) {
  for (size_t setting = 0; setting < settings_.size(); ++setting) {
    for (const size_t candidate : settings_[setting]) {
      setting_of_[candidate] = setting;
    }
  }
  note_all();
}

void Leaderboard::note_all() {
  leaders_.clear();
  for (size_t setting = 0; setting < settings_.size(); ++setting) {
    note_if_ended(setting);
  }
}

void Leaderboard::note(size_t trial) {
  if (results_.states()[trial].status() != Status::stopped) {
    note_if_ended(setting_of(trial));
  }
}

void Leaderboard::note_if_ended(size_t setting) {
  for (const size_t candidate : settings_[setting]) {
    // From the back, where the unfinished ones are, so that thousands take no quadratic time.
    const std::span<const size_t> trials = deciding_trials(candidate);
    if (std::any_of(trials.rbegin(), trials.rend(), [&](size_t index) {
          return results_.states()[index].status() == Status::stopped;
        })) {
      return;
    }
  }
  const bool has_ensembles = !study_.config().tunes() && study_.repeats() > study_.folds();
  has_ensembles ? unscored_.push_back(setting) : admit(setting);
}

void Leaderboard::score_ensembles() {
  for (const size_t setting : std::exchange(unscored_, {})) {
    admit(setting);
  }
}

void Leaderboard::admit(size_t setting) {
  const TrialSummary entry = summarise_setting(setting).front();
  std::erase_if(leaders_,
                [&](const TrialSummary& old) { return setting_of(old.member) == setting; });
  leaders_.insert(std::ranges::upper_bound(leaders_, entry, ranks_above), entry);

  release_weights(setting, deciding_trials(results_.states()[entry.member].role.candidate));
  if (leaders_.size() > (study_.config().tunes() ? most_blended_settings : 1)) {
    release_weights(setting_of(leaders_.back().member), {});
    leaders_.pop_back();
  }
}

// Trials beyond the deciding ones are of a rung that is still being trained, and may yet count.
void Leaderboard::release_weights(size_t setting, std::span<const size_t> kept) {
  for (const size_t candidate : settings_[setting]) {
    const size_t last = deciding_trials(candidate).back();
    for (const size_t index : results_.trials_of(candidate)) {
      if (index <= last && !std::ranges::binary_search(kept, index)) {
        results_.release_weights(index);
      }
    }
  }
}

bool Leaderboard::promote() {
  while (results_.rung() < results_.last_rung() && results_.count(Status::stopped) == 0) {
    score_ensembles();
    std::vector<std::vector<TrialSummary>> ranking;
    for (size_t setting = 0; setting < settings_.size(); ++setting) {
      ranking.push_back(summarise_setting(setting));
    }
    std::erase_if(ranking,
                  [](const auto& one) { return one[0].standing.status == Status::failed; });
    std::ranges::sort(
        ranking, ranks_above, [](const auto& one) -> auto& { return one[0]; });
    results_.promote(ranking);
    if (!study_.config().tunes()) {
      note_all();
    }
  }
  return results_.count(Status::stopped) > 0;
}

// Tune's are those of its last rung that has ended without a failure, or else of its first. So a
// standing never falls, and which settings keep their weights does not depend on the timing.
std::span<const size_t> Leaderboard::deciding_trials(size_t candidate) const {
  const std::vector<TrialState>& states = results_.states();
  std::span<const size_t> left = results_.trials_of(candidate);
  while (study_.config().tunes() && states[left.back()].role.rung > 0) {
    const auto first = std::ranges::lower_bound(left, states[left.back()].role.rung, {},
                                                [&](size_t i) { return states[i].role.rung; });
    if (std::all_of(first, left.end(),
                    [&](size_t i) { return states[i].status() == Status::finished; })) {
      return {first, left.end()};
    }
    left = {left.begin(), first};
  }
  return left;
}

// `config` is the trial's, or that of another of its candidate.
TrialSummary Leaderboard::summarise_trial(size_t index, const Config& config) const {
  const TrialState& trial = results_.states()[index];
  const Counters& counters = trial.training.counters;
  const Plan plan = study_.plan_of(trial.role, config);
  const Order order = plan.order(config);
  TrialSummary summary;
  summary.member = index;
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
    summary.validation = trial.validation;
    summary.validation->rows = plan.data.validation_rows;
  }
  const bool keeps_best = config.validation.patience > 0 || trial.result_step < counters.step;
  summary.best_step = keeps_best ? trial.result_step : 0;
  if (study_.folds() > 1) {
    summary.fold = trial.role.repeat % study_.folds();
  }
  summary.ended_at = trial.ended_at;
  summary.standing.rung = trial.role.rung;
  summary.standing = standing_of(summary, criterion_);
  return summary;
}

// An ensemble's members are scored together. Tune's seeds are pooled, as if they were more rows.
std::vector<Score> Leaderboard::fold_scores(std::span<const size_t> trials) {
  std::vector<Score> scores;
  for (size_t fold = 0; fold < std::min(study_.folds(), trials.size()); ++fold) {
    std::vector<size_t> members;
    std::vector<Score> own;
    for (size_t i = fold; i < trials.size(); i += study_.folds()) {
      members.push_back(trials[i]);
      own.push_back(results_.states()[trials[i]].validation);
    }
    if (members.size() > 1 && !study_.config().tunes()) {
      own = {results_.ensemble_score(members)};
    }
    std::erase_if(own, [](const Score& score) { return score.metrics.empty(); });
    if (!own.empty()) {
      const TrialRole& role = results_.states()[members[0]].role;
      const size_t rows = results_.study().fold(study_.fold_of(role)).sizes().validation_rows;
      for (Score& score : own) {
        score.rows = rows;  // A checkpoint does not keep them.
      }
      scores.push_back(pooled_score(own));
      scores.back().rows = rows;
    }
  }
  return scores;
}

// Its best trial's figures, with the score of the whole and the mean training loss.
TrialSummary Leaderboard::summarise_candidate(size_t candidate) {
  const Config config = study_.config_of(TrialRole{candidate});
  std::vector<TrialSummary> trials;
  for (const size_t index : deciding_trials(candidate)) {
    trials.push_back(summarise_trial(index, config));
  }
  TrialSummary summary = *std::ranges::min_element(trials, ranks_above);
  summary.choices = study_.choices_of(candidate);
  summary.fold.reset();
  if (trials.size() == 1 || summary.status == Status::failed) {
    return summary;
  }
  double losses = 0;
  double count = 0;
  for (const TrialSummary& trial : trials) {
    const bool counts = trial.status != Status::failed && trial.steps > 0;
    losses += counts ? trial.train_loss : 0;
    count += counts ? 1 : 0;
    summary.ended_at = std::max(summary.ended_at, trial.ended_at);
  }
  summary.train_loss = losses / count;
  if (const std::vector<Score> scores = fold_scores(deciding_trials(candidate)); !scores.empty()) {
    summary.validation = pooled_score(scores);
    summary.spread = scores.size() > 1 ? std::optional(spread_of(scores)) : std::nullopt;
  }
  const Standing whole = standing_of(summary, criterion_);
  summary.standing = joint_standing(trials);
  summary.standing.score = whole.score;
  summary.standing.loss = whole.loss;
  summary.status = summary.standing.status;
  return summary;
}

std::vector<TrialSummary> Leaderboard::summarise_setting(size_t setting) {
  std::vector<TrialSummary> candidates;
  for (const size_t candidate : settings_[setting]) {
    candidates.push_back(summarise_candidate(candidate));
  }
  const Standing joint =
      candidates.size() > 1 ? joint_standing(candidates) : candidates[0].standing;
  for (TrialSummary& candidate : candidates) {
    candidate.standing = joint;
  }
  return ranked(std::move(candidates));
}

Summary Leaderboard::summarise(Ending ending) {
  const Config& config = study_.config();
  std::vector<TrialSummary> ranking;
  for (size_t setting = 0; setting < settings_.size(); ++setting) {
    std::ranges::move(summarise_setting(setting), std::back_inserter(ranking));
  }
  ranking = ranked(std::move(ranking));
  std::vector<TrialSummary> members(results_.states().size());
  for (size_t candidate = 0; candidate < study_.candidates(); ++candidate) {
    const Config own = study_.config_of(TrialRole{candidate});
    for (const size_t index : results_.trials_of(candidate)) {
      members[index] = summarise_trial(index, own);
      Choices& choices = members[index].choices = study_.choices_of(candidate);
      if (study_.repeats() > 1 || config.tunes()) {
        const size_t seed = seed_of(own, results_.states()[index].role.repeat);
        std::erase_if(choices, [](const auto& choice) { return choice.first == "seed"; });
        choices.push_back({"seed", {static_cast<std::int64_t>(seed)}});
      }
    }
  }

  Summary summary{ranking.front()};
  summary.train_loss = members[summary.member].train_loss;  // Of one trial, as its other figures.
  summary.kernels = results_.states()[summary.member].kernels;
  summary.ranks = study_.site().world.size();
  summary.shows_scores = results_.last_rung() > 0 || settings_.size() < study_.candidates() ||
                         summary.validation.value_or(Score{}).outputs.size() > 1;
  if (config.has_members()) {
    summary.reason = summary.status == Status::failed ? "every member failed" : "";
    summary.members = std::move(members);
  }
  if (config.searches()) {
    summary.ranking = std::move(ranking);
  }
  if (ending != Ending::finished) {
    summary.status = Status::stopped;
    summary.reason = reason_for(ending);
  }
  return summary;
}

}  // namespace mlptrain
