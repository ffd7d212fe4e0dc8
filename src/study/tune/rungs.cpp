#include "study/tune/rungs.hpp"

#include "config/like.hpp"

namespace mlptrain {
namespace {

// A setting whose score is worse than the best's by this factor would add nothing to a blend.
constexpr double contending_factor = 1.5;

size_t scaled(size_t steps, double factor) {
  return std::max<size_t>(1, std::llround(factor * static_cast<double>(steps)));
}

size_t steps_in(const Results& results, size_t candidate, size_t rung) {
  return scaled(results.length_of(candidate).steps, rung_lengths.at(rung));
}

// The best third, each on three folds. The first candidate is `init`'s, and always gets that
// chance.
std::vector<TrialRole> second_rung(const Results& results, std::vector<size_t> candidates) {
  const size_t count = std::max<size_t>(2, results.study().search()->trials / 3);
  if (const auto usual = std::ranges::find(candidates, 0);
      usual != candidates.end() &&
      usual - candidates.begin() >= static_cast<std::ptrdiff_t>(count) &&
      results.study().config().sweep.axes.empty()) {
    candidates[count - 1] = 0;
  }
  candidates.resize(std::min(candidates.size(), count));
  std::vector<TrialRole> roles;
  for (const size_t candidate : candidates) {
    for (size_t repeat = 0; repeat < (results.study().folds() == 2 ? 2 : 3); ++repeat) {
      roles.push_back({candidate, repeat, 1, steps_in(results, candidate, 1)});
    }
  }
  return roles;
}

// The final trials do not stop early, which would flatter their scores. So one that began to
// overfit on the second rung is given a length to suit.
size_t final_steps(const Results& results, size_t candidate) {
  const Study& study = results.study();
  const size_t full = results.length_of(candidate).steps;
  double sum = 0;
  double count = 0;
  for (const size_t index : results.trials_of(candidate)) {
    const TrialState& trial = results.states()[index];
    sum += trial.role.rung == 1 ? static_cast<double>(trial.result_step) : 0;
    count += trial.role.rung == 1 ? 1 : 0;
  }
  const double best_step = sum / count;
  if (is_given(study.config(), "train.steps") || study.search()->is_smooth ||
      best_step >= 0.85 * static_cast<double>(steps_in(results, candidate, 1))) {
    return full;
  }
  // A schedule spends about half of its steps at a low rate.
  const bool has_schedule = !study.config_of(TrialRole{candidate}).optimizer.type->is_full_batch();
  return std::min(full, scaled(1, (has_schedule ? 2 : 1.2) * best_step));
}

// Each takes all folds. The setting in place p, from 1, gets its seed s, from 0, in the order of p
// 3^s.
std::vector<TrialRole> last_rung(const Results& results, const std::vector<size_t>& candidates,
                                 size_t contenders) {
  const Search& search = *results.study().search();
  const size_t folds = search.folds;
  double budget = search.work * std::max(static_cast<double>(folds) + 0.01,
                                         work_per_trial * static_cast<double>(search.trials));
  for (const TrialState& trial : results.states()) {
    budget -=
        static_cast<double>(trial.role.steps) * results.length_of(trial.role.candidate).step_work;
  }
  std::vector<std::tuple<bool, double, size_t, size_t>> entries;
  std::vector<size_t> lengths;
  for (size_t place = 0; place < candidates.size(); ++place) {
    lengths.push_back(final_steps(results, candidates[place]));
    for (size_t seed = 0; seed < std::clamp<size_t>(most_blended_networks / folds, 1, 24); ++seed) {
      entries.emplace_back(place >= contenders, static_cast<double>(place + 1) * std::pow(3, seed),
                           place, seed);
    }
  }
  std::ranges::sort(entries);

  std::vector<TrialRole> roles;
  double used = 0;
  for (const auto& [is_behind, order, place, seed] : entries) {
    const double work = static_cast<double>(folds * lengths[place]) *
                        results.length_of(candidates[place]).step_work;
    if (roles.empty() || used + work <= 1.02 * budget) {
      used += work;
      for (size_t fold = 0; fold < folds; ++fold) {
        roles.push_back({candidates[place], seed * folds + fold, final_rung, lengths[place]});
      }
    }
  }
  const bool is_fixed = is_given(results.study().config(), "train.steps");
  for (TrialRole& role : roles) {  // So that the run takes the time that was planned.
    role.steps = is_fixed ? role.steps : scaled(role.steps, std::clamp(budget / used, 1.0, 1.5));
  }
  return roles;
}

}  // namespace

std::vector<TrialRole> first_rung(const Results& results) {
  std::vector<TrialRole> roles(results.study().candidates());
  for (size_t candidate = 0; candidate < roles.size(); ++candidate) {
    roles[candidate] = {candidate, 0, 0, steps_in(results, candidate, 0)};
  }
  return roles;
}

std::vector<TrialRole> next_rung(const Results& results,
                                 std::span<const std::vector<TrialSummary>> ranking) {
  std::vector<size_t> candidates;
  size_t contenders = 0;
  for (const std::vector<TrialSummary>& setting : ranking) {
    if (const Standing& standing = setting[0].standing; standing.rung + 1 == results.rung()) {
      candidates.push_back(results.states()[setting[0].member].role.candidate);
      contenders += standing.score <= contending_factor * ranking[0][0].standing.score ? 1 : 0;
    }
  }
  return results.rung() < final_rung ? second_rung(results, std::move(candidates))
                                     : last_rung(results, candidates, contenders);
}

void add_length(Choices& choices, const Config& config, const Search& search, const TrialRole& role,
                const DatasetSizes& sizes) {
  const Config own = with_choices(config, choices);
  const Plan plan = first_plan(own, sizes, 1);
  const auto set = [&](const char* key, size_t value) {
    std::erase_if(choices, [&](const auto& choice) { return choice.first == key; });
    choices.push_back({key, {static_cast<std::int64_t>(value)}});
  };
  if (role.steps != plan.steps(own)) {
    set("train.steps", role.steps);
  }
  const bool keeps_best = role.rung < final_rung || search.is_smooth;
  if (!is_given(config, "validation.every_steps")) {
    // A validation row costs a third of a training row, so this keeps validation to about 5%.
    const size_t affordable = 6 * sizes.validation_rows / plan.pins.batch_size;
    const size_t wanted = own.optimizer.type->is_full_batch() && keeps_best
                              ? 1
                              : divide_up(role.steps, keeps_best ? 30 : 10);
    set("validation.every_steps", std::min(role.steps, std::max(affordable, wanted)));
  }
  if (keeps_best && !is_given(config, "validation.patience")) {
    set("validation.patience", role.steps + 1);
  }
}

}  // namespace mlptrain
