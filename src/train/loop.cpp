#include "train/loop.hpp"

#include <fmt/format.h>

#include <array>

#include "base/machine.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

// Of a stretch of steps, over the one before.
constexpr double fastest_growth = 16;

// Looking for NaN reads the whole network. It happens this often, and before every checkpoint.
constexpr double check_seconds = 0.5;
// Nodes compare their parameters this often, and before every checkpoint.
constexpr double audit_seconds = 10;

// Adam's steps are bounded, so a far too high rate wrecks a network without ever reaching NaN.
constexpr double explosion_factor = 1e4;

}  // namespace

double recent_loss(const Counters& counters, const Order& order) {
  const size_t rows = order.rows_before(counters.step) - order.rows_before(counters.reported_step);
  return rows > 0 ? counters.loss_sum / static_cast<double>(rows) : counters.reported_loss;
}

Loop::Loop(Trainer& trainer, DataLoader& loader, LoopOptions options, const Counters& counters,
           TimeSpent& time)
    : trainer_(trainer), loader_(loader), options_(options), counters_(counters), time_(time) {}

Ending Loop::run(const Callbacks& callbacks) {
  const auto ending = [&] {
    const auto stops = [&](const Callback* callback) { return callback->stops_early(counters_); };
    return stalled_ != Ending::paused              ? stalled_
           : std::ranges::any_of(callbacks, stops) ? Ending::out_of_patience
           : counters_.step >= options_.steps      ? Ending::finished
                                                   : Ending::paused;
  };
  for (was_asked_to_pause_ = false; ending() == Ending::paused && !was_asked_to_pause_;) {
    const Stretch stretch = take_stretch(callbacks);
    if (stretch.steps == 0) {  // Its first step was abandoned, so all is as it was.
      return Ending::paused;
    }
    if (!stretch.is_finite || has_exploded()) {
      return stretch.is_finite ? Ending::loss_exploded : Ending::not_finite;
    }
    const Progress now = progress();
    const bool ends_interval = counters_.step % options_.report_every == 0;
    for (size_t i = 0; ends_interval && i < callbacks.size(); ++i) {
      callbacks[i]->on_interval(*this);
    }
    const bool audits = stretch.audit_is_due || was_asked_to_pause_ || ending() != Ending::paused;
    if (const std::optional<Ending> failure = audits ? audit() : std::nullopt) {
      return *failure;
    }
    if (ends_interval || counters_.step == options_.steps || stalled_ != Ending::paused) {
      report(callbacks, now);
    }
    for (size_t i = 0; trainer_.world().is_root() && i < callbacks.size(); ++i) {
      callbacks[i]->on_progress(now);
    }
  }
  return ending();
}

Loop::Stretch Loop::take_stretch(const Callbacks& callbacks) {
  const size_t first = counters_.step;
  const Stopwatch watch;
  size_t end = std::min({options_.steps, first + stretch_steps_, loader_.prepare(first),
                         round_up(first + 1, options_.report_every)});
  for (const Callback* callback : callbacks) {
    end = std::min(end, callback->next_check(first));
  }

  // One allreduce sums these. Only the root's clock counts for the last two.
  enum Entry { loss_sum, poisoned, pauses, audit_is_due, next_length, entries };
  const Advance done = trainer_.advance({first, end}, counters_.rate_cuts);
  std::array<double, entries> sums{done.loss_sum};
  end = done.end;
  stalled_ = done.ending;
  for (Callback* callback : callbacks) {
    sums[pauses] += callback->should_pause(end) ? 1 : 0;
  }
  if (since_check_.seconds() >= check_seconds) {
    sums[poisoned] = trainer_.is_finite() ? 0 : 1;
    since_check_ = {};
  }
  if (trainer_.world().is_root()) {
    const double fitting =
        options_.stretch_seconds * static_cast<double>(end - first) / watch.seconds();
    sums[audit_is_due] = since_audit_.seconds() >= audit_seconds ? 1 : 0;
    sums[next_length] =
        std::clamp(fitting, 1.0, fastest_growth * static_cast<double>(stretch_steps_));
  }
  trainer_.world().sum(sums);

  const double seconds = watch.seconds();
  time_.steps += seconds;
  counters_.seconds += seconds;
  counters_.step = end;
  counters_.loss_sum += sums[loss_sum];
  if (first == 0 && end > 0) {
    counters_.first_loss = counters_.loss_sum / rows_in({0, end});
  }
  stretch_steps_ = static_cast<size_t>(sums[next_length]);
  was_asked_to_pause_ = sums[pauses] > 0;
  validation_.reset();
  return {end - first, sums[poisoned] == 0 && std::isfinite(counters_.loss_sum),
          sums[audit_is_due] > 0};
}

// Against the rows of the whole report, so that the answer does not depend on the stretches.
bool Loop::has_exploded() const {
  const size_t since = counters_.reported_step;
  const size_t until = std::min(options_.steps, round_up(since + 1, options_.report_every));
  return counters_.loss_sum >
         explosion_factor * std::max(1.0, counters_.first_loss) * rows_in({since, until});
}

std::optional<Ending> Loop::audit() {
  since_audit_ = {};
  if (trainer_.world().min(trainer_.is_finite() ? 1 : 0) == 0) {
    return Ending::not_finite;
  }
  return trainer_.replicas_agree() ? std::nullopt : std::optional(Ending::replicas_differ);
}

// NaN reaches every rank in one step, so the first loss that shows it tells where it came from.
std::string Loop::locate_nan() {
  const Communicator& world = trainer_.world();
  const size_t mine =
      std::min(trainer_.first_bad_step(), counters_.step + (trainer_.is_finite() ? 1 : 0));
  const size_t rank = world.min(mine == world.min(mine) ? world.rank() : world.size());
  std::string host = host_name();
  world.broadcast(host, rank);
  return world.size() > 1 ? fmt::format(", first on rank {}, host {}", rank, host) : "";
}

void Loop::report(const Callbacks& callbacks, const Progress& now) {
  const std::optional<MetricSums>& sums = validation();
  on_root(trainer_.world(), [&] {
    for (Callback* callback : callbacks) {
      callback->on_report(now, sums);
    }
  });
  counters_.reported_loss = now.train_loss;
  counters_.reported_step = counters_.step;
  counters_.loss_sum = 0;
}

const std::optional<MetricSums>& Loop::validation() {
  if (!validation_ && options_.validates) {
    const Stopwatch watch;
    validation_ = trainer_.validate(loader_.validation(), loader_.target_units);
    time_.validation += watch.seconds();
  }
  return validation_;
}

std::optional<MetricSums> Loop::validation_of(const std::vector<float>& parameters) {
  TrainingState own;
  on_root(trainer_.world(), [&] { own = trainer_.snapshot(counters_); });
  trainer_.restore({.parameters = parameters});
  validation_.reset();
  validation();
  trainer_.restore(own);
  return std::exchange(validation_, std::nullopt);
}

double Loop::rows_in(Range steps) const {
  const Order& order = trainer_.recipe().order;
  return static_cast<double>(order.rows_before(steps.end) - order.rows_before(steps.begin));
}

Progress Loop::progress() const {
  const Recipe& recipe = trainer_.recipe();
  const size_t step = counters_.step;
  return {
      .step = step,
      .epoch = static_cast<double>(step) / static_cast<double>(recipe.order.steps_per_epoch()),
      .seconds = counters_.seconds,
      .learning_rate = recipe.is_full_batch()
                           ? NAN
                           : learning_rate(recipe.optimizer, step - 1, counters_.rate_cuts),
      .train_loss = recent_loss(counters_, recipe.order),
      .waiting = trainer_.waiting_seconds() / std::max(1e-9, counters_.seconds - earlier_seconds_)};
}

}  // namespace mlptrain
