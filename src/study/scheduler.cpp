#include "study/scheduler.hpp"

#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

// 256 MB. Beyond this, as with thousands of groups, a checkpoint leaves out the trials in progress
// that would be quick to train again.
constexpr double most_gathered_floats = 1 << 26;
constexpr double seconds_worth_saving = 1800;

// From a group's root to rank 0. One that does not want a trial is its last in the round.
struct Message {
  GroupReport report;
  bool wants_trial = false;
  bool halts = false;  // Its group must stop, so no other should begin a trial.

  void serialize(auto& archive) { archive(report, wants_trial, halts); }
};

}  // namespace

Grouping form_groups(const Study& study, size_t groups) {
  const Site& site = study.site();
  if (groups == 1) {
    return {1, site};
  }
  if (groups == site.world.size()) {
    return {groups, {{}, {}, site.share}, site.world};
  }
  Grouping grouping{groups, site};
  const size_t own = study.own_group(groups);
  grouping.own.world = site.world.split(own);
  grouping.own.host = site.host.split(own);
  grouping.leaders = site.world.split(grouping.own.world.is_root() ? 0 : 1);
  return grouping;
}

Scheduler::Scheduler(const Study& study, const Grouping& grouping, TrialRunner& runner,
                     TrialQueue* queue, Observer& observer)
    : world_(study.site().world),
      config_(study.config()),
      grouping_(grouping),
      runner_(runner),
      queue_(queue),
      observer_(observer),
      leads_(grouping.own.world.is_root()) {
  run_round(HUGE_VAL, false);
  rethrow_errors();
}

void Scheduler::run_round(double seconds, bool trains) {
  const Stopwatch watch;
  groups_in_round_ = grouping_.groups - 1;
  const auto poll = [this] {
    while (serve(false)) {
    }
  };
  bool was_dismissed = false;
  for (bool goes_on = true; goes_on && !runner_.error();) {
    if (!runner_.has_trial()) {
      goes_on = open_next();
      was_dismissed = !goes_on;
    } else {
      goes_on = trains && runner_.train(queue_ != nullptr ? poll : std::function<void()>());
    }
  }
  is_stopping_ = trains && observer_.should_stop();
  if (leads_ && !was_dismissed) {
    ask(false);
  }
  // The other groups may train until the checkpoint is due.
  do {
    is_stopping_ = trains && observer_.should_stop();
    deals_ = deals_ && !is_stopping_;
    observer_.expect_silence(grouping_.groups > 1 ? std::max(0.0, seconds - watch.seconds()) : 0);
  } while (serve(true));
}

// Returns whether there was a trial for this group.
bool Scheduler::open_next() {
  std::optional<Trial> trial = leads_ ? ask(true) : std::nullopt;
  // The group's other ranks need only the counters of a trial's state.
  TrainingState arrays;
  if (trial) {
    arrays = std::exchange(trial->state.training, {trial->state.training.counters});
  }
  grouping_.own.world.broadcast(trial);
  if (trial) {
    if (leads_) {
      trial->state.training = std::move(arrays);
    }
    runner_.open(std::move(*trial));
  }
  return trial.has_value();
}

std::optional<Trial> Scheduler::ask(bool wants_trial) {
  const bool halts = runner_.error() || is_stopping_;
  if (queue_ != nullptr) {
    deals_ = deals_ && !halts;
    return answer(runner_.take_report(), wants_trial);
  }
  observer_.expect_silence(HUGE_VAL);  // Rank 0 has a watchdog of its own.
  Message message{.wants_trial = wants_trial, .halts = halts};
  message.report = runner_.take_report();
  grouping_.leaders.send(to_packet(message), 0);
  return wants_trial ? from_packet<std::optional<Trial>>(grouping_.leaders.receive(0))
                     : std::nullopt;
}

// It may be called in the midst of a step, so an error must wait for `rethrow_errors`.
std::optional<Trial> Scheduler::answer(GroupReport report, bool wants_trial) {
  try {
    queue_->record(std::move(report));
    return wants_trial && deals_ && !queue_->has_failed() ? queue_->next() : std::nullopt;
  } catch (const std::exception&) {
    error_ = error_ ? error_ : std::current_exception();
    deals_ = false;
    return std::nullopt;
  }
}

// Answers one message, if this is rank 0 and there is one.
bool Scheduler::serve(bool waits) {
  const std::optional<size_t> sender = queue_ != nullptr && groups_in_round_ > 0
                                           ? grouping_.leaders.next_sender(waits)
                                           : std::nullopt;
  if (!sender) {
    return false;
  }
  auto message = from_packet<Message>(grouping_.leaders.receive(*sender));
  deals_ = deals_ && !message.halts;
  const std::optional<Trial> trial = answer(std::move(message.report), message.wants_trial);
  if (message.wants_trial) {
    grouping_.leaders.send(to_packet(trial), *sender);
  }
  groups_in_round_ -= trial ? 0 : 1;
  return true;
}

Ending Scheduler::train_until_checkpoint(double seconds_left) {
  const Stopwatch watch;
  const double interval = config_.checkpoint.every_seconds;
  double seconds = std::min(seconds_left, interval > 0 ? interval : HUGE_VAL);
  world_.broadcast(seconds);
  runner_.start_round(seconds);
  run_round(seconds, true);

  const bool is_interrupted = world_.max(is_stopping_ ? 1 : 0) == 1;
  Ending ending = is_interrupted                    ? Ending::interrupted
                  : watch.seconds() >= seconds_left ? Ending::out_of_time
                                                    : Ending::paused;
  world_.broadcast(ending);
  observer_.expect_silence(0);
  return ending;
}

void Scheduler::gather(bool is_last) {
  const auto [floats, seconds] =
      leads_ && runner_.has_trial() ? runner_.paused_floats_and_seconds() : std::pair(0.0, 0.0);
  std::array total{floats};
  world_.sum(total);
  // Rank 0's own costs no message, and gives a run that stops early a model.
  bool is_saved =
      total[0] <= most_gathered_floats || seconds >= seconds_worth_saving || queue_ != nullptr;
  grouping_.own.world.broadcast(is_saved);
  if (is_saved && runner_.has_trial()) {
    runner_.report_paused(is_last);
  }
  groups_in_round_ = grouping_.groups - 1;
  if (leads_) {
    ask(false);
  }
  while (serve(true)) {
    observer_.expect_silence(0);
  }
}

void Scheduler::rethrow_errors() const {
  together(world_, [&] {
    if (const std::exception_ptr error = error_ ? error_ : runner_.error(); leads_ && error) {
      std::rethrow_exception(error);
    }
  });
}

}  // namespace mlptrain
