#include "study/run.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "doctor/quick.hpp"
#include "formats/files.hpp"
#include "parallel/agreement.hpp"
#include "report/report.hpp"
#include "study/resume.hpp"
#include "study/review.hpp"
#include "study/scheduler.hpp"
#include "study/tune/blending.hpp"
#include "study/tune/search.hpp"

namespace mlptrain {
namespace {

using Action = Continuation::Action;

// One start of a study, as every rank goes through it. Only rank 0 has a store and the results.
class Start {
 public:
  Start(const Communicator& world, const Request& request, Observer& observer)
      : world_(world),
        request_(request),
        config_(request.config),
        observer_(observer),
        site_(survey_site(world)) {}

  Result run() {
    observer_.expect_work(Work::loading);
    find_run();
    if (continuation_.action == Action::nothing_to_do) {
      return {continuation_.summary, store_ ? store_->folder().model() : "", std::nullopt, true};
    }
    restore_results();

    Ending ending = train_rung(true);
    while (ending == Ending::paused) {
      ending = train_rung(false);
    }

    Result result;
    observer_.expect_work(Work::saving);
    on_root(world_, [&] {
      result = finish(ending);
      observer_.expect_silence(0);  // From here on it only waits for the others.
    });
    world_.broadcast(result.summary.status);
    return result;
  }

 private:
  // Loads the study, and compares it with any run that the request may mean.
  void find_run() {
    std::optional<Record> earlier;
    bool has_search = false;
    on_root(world_, [&] {
      if (request_.keeps_files) {
        store_ =
            std::make_unique<Store>(config_, request_.output, request_.fresh, observer_, hdf5_);
        earlier = store_->find_earlier_run();
      }
      has_search =
          earlier && earlier->search && changed_keys(*earlier, config_, true, true).empty();
    });
    world_.broadcast(has_search);
    load_study(has_search, earlier ? earlier->search : std::nullopt);
    on_root(world_, [&] {
      continuation_ =
          store_ ? find_continuation(*study_, *store_, std::move(earlier)) : Continuation();
    });
    world_.broadcast(continuation_.action);
    if (has_search && continuation_.action == Action::start) {
      load_study(false, {});
    }
  }

  void load_study(bool has_search, std::optional<Search> search) {
    study_.reset();
    if (!has_search) {
      search =
          config_.tunes() ? plan_search(site_, config_, since_start_, observer_) : std::nullopt;
    }
    study_ = std::make_unique<Study>(config_, site_, hdf5_, std::move(search));
  }

  // Loads any checkpoint, and shares the data.
  void restore_results() {
    Checkpoint checkpoint;
    on_root(world_, [&] {
      if (continuation_.action == Action::resume) {
        checkpoint = store_->resume().value_or(Checkpoint{});
      }
    });
    study_->distribute(checkpoint.model);
    on_root(world_, [&] {
      results_ = std::make_unique<Results>(*study_, std::move(checkpoint));
      lengthened_ = results_->restarted();
      leaderboard_ = std::make_unique<Leaderboard>(*results_);
      leaderboard_->promote();
      queue_ = std::make_unique<TrialQueue>(*leaderboard_, *results_, store_.get(), observer_);
    });
  }

  // The groups depend on the size of the rung, and not on what is left of it, so that a resumed
  // trial has as many ranks as before. Those of `tune` are single ranks, and a sweep's survivors
  // get as many as their steps can use.
  size_t groups_for_rung() {
    size_t trials = queue_->fill();
    if (config_.tunes()) {
      trials = world_.size();
    } else if (results_->rung() > 0) {
      size_t useful = 1;
      for (const TrialState& trial : results_->states()) {
        if (trial.role.rung == results_->rung() && trial.role.repeat == 0) {
          const Config config = study_->config_of(trial.role);
          const Recipe recipe = study_->plan_of(trial.role, config).recipe(config);
          useful = std::max(useful, useful_threads(recipe, BackendKind::fused, 1, world_.size()));
        }
      }
      trials = std::max(trials, divide_up(world_.size(), useful));
    }
    return study_->groups_for(std::max<size_t>(1, trials));
  }

  // Returns `paused` if another rung follows. Only successive halving has more than one.
  Ending train_rung(bool is_first) {
    size_t groups = 1;
    on_root(world_, [&] { groups = groups_for_rung(); });
    world_.broadcast(groups);
    const Grouping grouping = form_groups(*study_, groups);
    Group group(grouping.own, *study_, observer_, queue_.get(), time_);
    Scheduler scheduler(*study_, grouping, group, queue_.get(), observer_);
    if (is_first) {
      const bool has_work = world_.max(group.has_trial() ? 1 : 0) == 1;
      on_root(world_, [&] { begin(group, groups, has_work); });
    }

    Ending ending = Ending::paused;
    bool has_ended = false;
    while (ending == Ending::paused && !has_ended) {
      ending = scheduler.train_until_checkpoint(seconds_left());
      has_ended = checkpoint(scheduler, ending != Ending::paused);
      if (ending == Ending::out_of_time) {  // The job may have been extended.
        ending = seconds_left() > 0 ? Ending::paused : ending;
        world_.broadcast(ending);
      }
    }
    waiting_ = group.waiting();
    on_root(world_, [&] {
      const size_t restarted = results_->restarted();
      if (has_ended && (results_->rung() == results_->last_rung() ||
                        (ending == Ending::paused && !leaderboard_->promote()))) {
        ending = Ending::finished;
      }
      if (store_ && results_->restarted() > restarted) {
        store_->rewind_metrics(results_->states());
      }
    });
    world_.broadcast(ending);
    return ending;
  }

  // Takes the folder, now that a trial is known to start, and says what is about to happen.
  void begin(const Group& group, size_t groups, bool has_work) {
    if (!has_work && results_->steps_taken() == 0 && group.first_refusal()) {
      std::rethrow_exception(group.first_refusal());
    }
    const Deployment* deployment = group.deployment();
    warn_of_machine(deployment, groups);
    Config resolved = study_->resolved_config();
    if (deployment != nullptr && !config_.has_members()) {
      resolved.engine.backend = deployment->backend_kind;
      resolved.engine.precision = deployment->precision;
      resolved.engine.threads = deployment->threads;
    }
    record_ = study_->record();
    record_.resolved = recorded_settings(resolved);
    if (!continuation_.why_new.empty()) {
      observer_.note(continuation_.why_new);
    }
    if (store_) {
      store_->begin(record_, resolved, results_->states());
    }
    if (lengthened_ > 0) {
      const std::filesystem::path copy = store_->copy_model(results_->steps_taken());
      observer_.note(fmt::format(
          "The checkpoint lacks the optimizer's state of {}, so that training starts again.{}",
          count_of(lengthened_, "finished member"),
          copy.empty() ? "" : fmt::format(" The model so far is kept as {}.", shown(copy))));
    }

    Range steps;
    for (const TrialState& trial : results_->states()) {
      steps.begin += trial.training.counters.step;
      steps.end += std::max(trial.role.steps, trial.training.counters.step);
    }
    const Config first = study_->config_of(TrialRole{});
    const Recipe recipe = study_->plan_of({}, first).recipe(first);
    const size_t trials = results_->states().size();
    observer_.on_start({config_, folder(), study_->fold(0).dataset(), recipe,
                        results_->length_of(0).steps, deployment, study_->lacks_shared_memory(),
                        world_.size(), site_.share.cores, groups, trials,
                        trials - results_->count(Status::stopped), results_->steps_taken(), steps,
                        study_->search()});
    for (const std::string& warning : study_->warnings()) {
      observer_.warn(warning);
    }
    queue_->announce();
    time_.loading = since_start_.seconds();
  }

  void warn_of_machine(const Deployment* deployment, size_t groups) const {
    doctor::Needs needs;
    needs.blas = std::ranges::any_of(study_->some_configs(), [](const Config& config) {
      return config.data.pca > 0 || config.model.init == Init::orthogonal;
    });
    needs.more_cores = deployment != nullptr && config_.engine.threads == 0 && !config_.tunes() &&
                       groups == 1 &&
                       useful_threads(deployment->recipe, deployment->backend_kind, world_.size(),
                                      SIZE_MAX) > deployment->threads;
    if (!site_.has_shared_windows && config_.engine.shared_memory) {
      observer_.warn(
          "this MPI gives no shared memory, so each rank keeps its own copy of the network and the "
          "data. With Open MPI, add sm to OMPI_MCA_osc.");
    }
    for (const std::string& warning : doctor::quick_warnings(site_, needs)) {
      observer_.warn(warning);
    }
  }

  [[nodiscard]] double seconds_left() const {
    const double limit = config_.train.time_limit > 0 ? config_.train.time_limit : HUGE_VAL;
    observer_.expect_silence(Request::seconds_to_ask);
    const double allotted = world_.is_root() ? request_.allotted_seconds() : HUGE_VAL;
    return std::min(limit - since_start_.seconds(), allotted);
  }

  // Collective: saves where all trials stand. Returns whether those of this rung have all ended.
  bool checkpoint(Scheduler& scheduler, bool is_last) {
    const Stopwatch watch;
    const double validation_before = time_.validation;
    scheduler.gather(is_last);
    observer_.expect_work(Work::saving);
    bool has_ended = false;
    on_root(world_, [&] {
      // If nothing is left of the study, its last good checkpoint is worth more.
      if (store_ && results_->has_news() &&
          results_->count(Status::failed) < results_->states().size()) {
        store_->save(results_->checkpoint());
      }
      has_ended = results_->count(Status::stopped) == 0;
      observer_.expect_silence(0);
    });
    scheduler.rethrow_errors();
    world_.broadcast(has_ended);
    time_.checkpoints += watch.seconds() - (time_.validation - validation_before);

    if (world_.max(leaderboard_ && leaderboard_->has_unscored() ? 1 : 0) == 1 || has_ended) {
      observer_.expect_work(Work::scoring);
      on_root(world_, [&] { leaderboard_->score_ensembles(); });
    }
    return has_ended;
  }

  // Writes the model, the summary and the report. Then it throws if every trial has failed.
  Result finish(Ending ending) {
    Result result{leaderboard_->summarise(ending)};
    Summary& summary = result.summary;
    summary.time = time_;
    summary.waiting = waiting_;
    const std::span<const size_t> best =
        leaderboard_->deciding_trials(results_->states()[summary.member].role.candidate);
    const auto has_weights = [&](size_t trial) {
      return !results_->states()[trial].result().empty();
    };
    const auto first = std::ranges::find_if(best, has_weights);
    const TrialRole& role = results_->states()[first != best.end() ? *first : best.front()].role;

    Products products;
    products.best = study_->config_of(role);
    products.best = study_->plan_of({role.candidate}, products.best).resolve(products.best);
    std::optional<Model> shown_model;  // The report shows one fold's, on that fold's held-out rows.
    if (first != best.end()) {
      products.model = results_->blend_of(best);
      shown_model = results_->blend_of(config_.tunes() ? std::span(first, 1) : best).first();
    } else if (summary.status == Status::finished) {
      summary.status = Status::failed;
      summary.reason = "every member that halving kept has failed";
    }
    if (config_.tunes() && shown_model) {
      products.best_network = shown_model;
      conclude_tuning(*results_, *leaderboard_, summary, products);
    }
    const std::vector<Finding> findings =
        request_.reviews ? review(*study_, summary, products) : std::vector<Finding>();
    for (const Finding& finding : findings) {
      observer_.warn(finding.text);
    }
    if (store_) {
      result.model_file = store_->folder().model();
      store_->finish(summary, products);
      leave_report(summary, shown_model, products.model, findings);
    }
    if (summary.status == Status::failed) {
      throw failure(summary);
    }
    result.model = std::move(products.model);
    return result;
  }

  // A failure is only a warning, because the result is safe by then.
  void leave_report(const Summary& summary, const std::optional<Model>& shown,
                    const std::optional<Blend>& whole, const std::vector<Finding>& findings) const {
    try {
      if (!shown || !whole) {
        report_run(folder(), record_, summary, nullptr);
        return;
      }
      Fold& fold = study_->fold(shown->fold);
      const Sample sample = fold.sample(report_rows(fold.sizes().width));
      const Sample training =
          sample.is_validation ? fold.training_sample(compared_rows(fold.sizes().width)) : Sample{};
      const ReportSubject subject{*shown,        *whole,
                                  sample.rows,   sample.is_validation,
                                  training.rows, fold.typical_rows(),
                                  findings,      fold.dataset().units};
      report_run(folder(), record_, summary, &subject);
    } catch (const Error& error) {
      observer_.warn(fmt::format("there is no report, because {}", error.what()));
    }
  }

  [[nodiscard]] RunError failure(const Summary& summary) const {
    if (config_.has_members()) {
      return {shown(folder()), summary.reason,
              "The warnings above say why. If they diverged, lower optimizer.learning_rate."};
    }
    std::string remedy =
        results_->states()[0].ending == Ending::replicas_differ
            ? "A node may be faulty, or this MPI's allreduce gives ranks different bits. Run it "
              "again with engine.reproducible = true, which needs no allreduce."
        : config_.optimizer.type->is_full_batch()
            ? R"(The first weights overflow on this data. Set data.scale = "standard".)"
            : fmt::format("Lower optimizer.learning_rate (now {:g}), or set {}.",
                          config_.optimizer.learning_rate,
                          config_.data.scale == Scale::none ? "data.scale = \"standard\""
                                                            : "optimizer.warmup_steps");
    if (store_) {
      const std::filesystem::path& checkpoint = store_->newest_checkpoint();
      remedy += checkpoint.empty()
                    ? " No checkpoint had been written yet."
                    : fmt::format(" The last good checkpoint is {}.", shown(checkpoint));
    }
    return {
        shown(folder()),
        fmt::format("training diverged by step {}: {}", with_commas(summary.steps), summary.reason),
        remedy};
  }

  [[nodiscard]] std::filesystem::path folder() const {
    return store_ ? store_->folder().path() : "fit";
  }

  Stopwatch since_start_;
  const Communicator& world_;
  const Request& request_;
  const Config& config_;
  Observer& observer_;
  Site site_;
  std::mutex hdf5_;  // Held by whichever thread uses HDF5.
  std::unique_ptr<Study> study_;
  std::unique_ptr<Store> store_;
  Continuation continuation_;
  std::unique_ptr<Results> results_;
  std::unique_ptr<Leaderboard> leaderboard_;
  std::unique_ptr<TrialQueue> queue_;
  size_t lengthened_ = 0;  // The trials that begin again because their steps were raised.
  Record record_;
  TimeSpent time_;
  double waiting_ = 0;
};

}  // namespace

Result run_study(const Communicator& world, const Request& request, Observer& observer) {
  Result result;
  try {
    const auto run = [&] { result = Start(world, request, observer).run(); };
    if (const std::exception_ptr error = catch_agreed(world, run)) {
      std::rethrow_exception(error);
    }
  } catch (const AgreedError<SettingError>& error) {
    throw AgreedError<InputError>(request.config.locate(error));
  }
  return result;
}

}  // namespace mlptrain
