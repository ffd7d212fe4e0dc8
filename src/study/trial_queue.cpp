#include "study/trial_queue.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "study/tune/rungs.hpp"

namespace mlptrain {

TrialQueue::TrialQueue(Leaderboard& leaderboard, Results& results, Store* store, Observer& observer)
    : leaderboard_(leaderboard), results_(results), store_(store), observer_(observer) {
  for (const TrialState& trial : results.states()) {
    earlier_seconds_ = std::max(earlier_seconds_, trial.ended_at);
  }
}

double TrialQueue::work_of(size_t trial, size_t steps) const {
  const size_t candidate = results_.states()[trial].role.candidate;
  return static_cast<double>(steps) * results_.length_of(candidate).step_work;
}

// Of all the work, that of the first few rungs. A sweep's are about equal.
double TrialQueue::share_of_rungs(size_t rungs) const {
  if (!results_.study().config().tunes()) {
    return static_cast<double>(rungs) / static_cast<double>(results_.last_rung() + 1);
  }
  return std::accumulate(rung_lengths.begin(), rung_lengths.begin() + rungs, 0.0) / work_per_trial;
}

size_t TrialQueue::fill() {
  const std::vector<TrialState>& states = results_.states();
  progress_.rung = results_.rung();
  progress_.rungs = results_.last_rung() + 1;
  progress_.trials = progress_.ended_trials = 0;
  rung_work_ = recorded_work_ = own_work_ = 0;
  std::vector<std::pair<double, size_t>> by_work;
  for (size_t i = 0; i < states.size(); ++i) {
    if (states[i].role.rung < results_.rung()) {
      continue;
    }
    const double whole = work_of(i, states[i].role.steps);
    const bool waits = states[i].status() == Status::stopped;
    const double taken = waits ? work_of(i, states[i].training.counters.step) : whole;
    if (waits) {
      by_work.emplace_back(taken - whole, i);
    }
    rung_work_ += whole;
    recorded_work_ += taken;
    ++progress_.trials;
  }
  std::ranges::sort(by_work, std::greater());
  waiting_.clear();
  for (const auto& [minus_work, index] : by_work) {
    waiting_.push_back(index);
  }
  progress_.ended_trials = progress_.trials - waiting_.size();
  return progress_.trials;
}

std::optional<Trial> TrialQueue::next() {
  if (waiting_.empty()) {
    return std::nullopt;
  }
  const size_t index = waiting_.back();
  waiting_.pop_back();
  return results_.trial(index);
}

void TrialQueue::record(GroupReport report) {
  for (size_t i = 0; store_ != nullptr && i < report.metrics.size(); ++i) {
    store_->log(report.metrics[i]);
  }
  for (auto& [index, state] : report.trials) {
    const TrialState& before = results_.states()[index];
    const size_t step = state.training.counters.step;
    const bool has_ended = state.status() != Status::stopped;
    if (state.status() == Status::failed && results_.study().config().has_members()) {
      warnings_.push_back(fmt::format("member {} failed after {}, and the others go on: {}{}",
                                      index, count_of(step, "step"), reason_for(state.ending),
                                      state.detail));
    }
    recorded_work_ += work_of(index, has_ended ? before.role.steps : step) -
                      work_of(index, before.training.counters.step);
    progress_.ended_trials += has_ended ? 1 : 0;
    own_work_ = 0;
    state.ended_at = has_ended ? earlier_seconds_ + since_start_.seconds() : 0;
    results_.record(index, std::move(state));
    leaderboard_.note(index);
  }
  if (!report.trials.empty()) {
    show(progress_.ended_trials == progress_.trials);
  }
}

void TrialQueue::announce() {
  is_announced_ = true;
  first_done_ = std::lerp(share_of_rungs(progress_.rung), share_of_rungs(progress_.rung + 1),
                          recorded_work_ / rung_work_);
  for (const std::string& warning : std::exchange(warnings_, {})) {
    observer_.warn(warning);
  }
}

void TrialQueue::on_report(const MetricsRow& row) {
  if (store_ != nullptr) {
    store_->log(row);
  }
  if (!results_.study().config().has_members()) {
    observer_.on_report(row.progress, row.validation);
    return;
  }
  progress_.validation = row.validation;
  since_shown_.reset();
}

void TrialQueue::on_progress(size_t trial, const Progress& progress) {
  if (!results_.study().config().has_members()) {
    observer_.on_progress(progress);
    return;
  }
  progress_.own = progress;
  own_work_ = work_of(trial, progress.step - results_.states()[trial].training.counters.step);
  show(false);
}

void TrialQueue::show(bool is_urgent) {
  if (!is_announced_ || !results_.study().config().has_members()) {
    return;
  }
  for (const std::string& warning : std::exchange(warnings_, {})) {
    observer_.warn(warning);
  }
  if (!is_urgent && since_shown_ && since_shown_->seconds() < 0.1) {
    return;
  }
  since_shown_ = Stopwatch();
  // The other groups are taken to be as far into their trials as rank 0 is.
  const size_t running = progress_.trials - progress_.ended_trials - waiting_.size();
  const double work = recorded_work_ + own_work_ * static_cast<double>(running);
  const double done =
      std::lerp(share_of_rungs(progress_.rung), share_of_rungs(progress_.rung + 1),
                running + waiting_.size() > 0 ? std::min(0.999, work / rung_work_) : 1);
  progress_.done = std::max(progress_.done, done);
  // Just after a resume, the earlier jobs' pace says more than this one's.
  const double done_here = progress_.done - first_done_;
  const double pace = done_here > 0.02
                          ? since_start_.seconds() / done_here
                          : (earlier_seconds_ + since_start_.seconds()) / progress_.done;
  progress_.seconds_left = pace * (1 - progress_.done);
  if (!leaderboard_.leaders().empty()) {
    progress_.best = leaderboard_.leaders().front().validation.value_or(Score{});
  }
  observer_.on_study(progress_);
}

}  // namespace mlptrain
