#include "study/run.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "doctor/quick.hpp"
#include "formats/files.hpp"
#include "parallel/agreement.hpp"
#include "report/report.hpp"
#include "study/results.hpp"
#include "study/resume.hpp"
#include "study/scheduler.hpp"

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
        study_(config_, survey_site(world)) {}

  Result run() {
    on_root(world_, [&] { find_run(); });
    world_.broadcast(continuation_.action);
    if (continuation_.action == Action::nothing_to_do) {
      return {continuation_.summary, store_ ? store_->folder().model() : "", std::nullopt, true};
    }

    Scheduler scheduler(study_, restore_trials(), observer_, store_.get());
    const bool has_work = world_.max(scheduler.own_group().session() != nullptr ? 1 : 0) == 1;
    on_root(world_, [&] { begin(scheduler.own_group(), has_work); });

    Ending ending = Ending::paused;
    while (ending == Ending::paused) {
      ending = scheduler.train_until_checkpoint(seconds_left());
      ending = checkpoint(scheduler, ending);
    }

    Result result;
    observer_.expect_silence(config_.has_members() ? HUGE_VAL : 0);  // Scoring may take any time.
    on_root(world_, [&] { result = finish(ending, scheduler.own_group()); });
    world_.broadcast(result.summary.status);
    return result;
  }

 private:
  void find_run() {
    if (request_.keeps_files) {
      store_ = std::make_unique<Store>(config_, request_.output, request_.fresh, observer_,
                                       study_.hdf5());
      continuation_ = find_continuation(study_, *store_);
    }
  }

  // Collective: loads any checkpoint, and shares the data. Rank 0 gets the trials still to train.
  std::vector<Trial> restore_trials() {
    Checkpoint checkpoint;
    on_root(world_, [&] {
      if (continuation_.action == Action::resume) {
        checkpoint = store_->resume().value_or(Checkpoint{});
      }
    });
    study_.distribute(checkpoint.model);
    std::vector<Trial> trials;
    on_root(world_, [&] {
      results_ = std::make_unique<Results>(study_, std::move(checkpoint), observer_);
      trials = results_->unfinished_trials();
    });
    return trials;
  }

  // Takes the folder, now that a trial is known to start, and says what is about to happen.
  void begin(Group& group, bool has_work) {
    if (!has_work && results_->steps_taken() == 0 && group.first_refusal()) {
      std::rethrow_exception(group.first_refusal());
    }
    const Deployment* deployment =
        group.session() != nullptr ? &group.session()->deployment() : nullptr;
    warn_of_machine(deployment);
    Config resolved = study_.resolved_config();
    if (deployment != nullptr && !config_.has_members()) {
      resolved.engine.backend = deployment->backend_kind;
      resolved.engine.threads = deployment->threads;
    }
    record_ = study_.record();
    record_.resolved = recorded_settings(resolved);
    if (!continuation_.why_new.empty()) {
      observer_.note(continuation_.why_new);
    }
    if (store_) {
      store_->begin(record_, resolved, results_->states());
    }
    if (const size_t restarted = results_->restarted(); restarted > 0) {
      const std::filesystem::path copy = store_->copy_model(results_->steps_taken());
      observer_.note(fmt::format(
          "The checkpoint lacks the optimizer's state of {}, so that training starts again.{}",
          count_of(restarted, "finished member"),
          copy.empty() ? "" : fmt::format(" The model so far is kept as {}.", shown(copy))));
    }

    const Config first = candidate_config(config_, 0);
    const Recipe recipe = study_.plan_of(0).recipe(first);
    observer_.on_start({config_, folder(), study_.fold(0).dataset(), recipe,
                        study_.plan_of(0).steps(first), deployment, study_.lacks_shared_memory(),
                        world_.size(), study_.groups(), study_.trials(),
                        study_.trials() - results_->count(Status::stopped), results_->steps_taken(),
                        group.steps()});
    for (const std::string& warning : study_.warnings()) {
      observer_.warn(warning);
    }
    group.time().loading = since_start_.seconds();
  }

  void warn_of_machine(const Deployment* deployment) const {
    doctor::Needs needs;
    for (size_t candidate = 0; candidate < study_.candidates() && !needs.blas; ++candidate) {
      const Config config = candidate_config(config_, candidate);
      needs.blas = config.data.pca > 0 || config.model.init == Init::orthogonal;
    }
    needs.more_cores = deployment != nullptr && config_.engine.threads == 0 &&
                       study_.groups() == 1 &&
                       useful_threads(deployment->recipe, deployment->backend_kind, world_.size(),
                                      SIZE_MAX) > deployment->threads;
    for (const std::string& warning : doctor::quick_warnings(study_.site(), needs)) {
      observer_.warn(warning);
    }
  }

  [[nodiscard]] double seconds_left() const {
    const double limit = config_.train.time_limit > 0 ? config_.train.time_limit : HUGE_VAL;
    return std::min(limit, request_.allotted_seconds) - since_start_.seconds();
  }

  // Collective: brings the groups' results to rank 0, and saves them. Returns `finished` once all
  // trials have ended, and else `ending`.
  Ending checkpoint(Scheduler& scheduler, Ending ending) {
    TimeSpent& time = scheduler.own_group().time();
    const Stopwatch watch;
    const double validation_before = time.validation;
    std::vector<GroupReport> reports = scheduler.gather(ending != Ending::paused);
    on_root(world_, [&] {
      bool has_news = false;
      for (GroupReport& report : reports) {
        for (size_t i = 0; store_ && i < report.metrics.size(); ++i) {
          store_->log(report.metrics[i]);
        }
        has_news = has_news || !report.trials.empty();
        results_->record(std::move(report.trials));
      }
      // If nothing is left of the study, its last good checkpoint is worth more.
      if (store_ && has_news && results_->count(Status::failed) < study_.trials()) {
        store_->save(results_->checkpoint());
      }
      ending = results_->count(Status::stopped) == 0 ? Ending::finished : ending;
    });
    scheduler.rethrow_errors();
    world_.broadcast(ending);
    time.checkpoints += watch.seconds() - (time.validation - validation_before);

    if (world_.max(results_ && results_->has_unscored() ? 1 : 0) == 1) {
      observer_.expect_silence(HUGE_VAL);
      on_root(world_, [&] { results_->score_ensembles(); });
    }
    return ending;
  }

  // Writes the model, the summary and the report. Then it throws if every trial has failed.
  Result finish(Ending ending, Group& group) {
    Result result{results_->summarise(ending)};
    Summary& summary = result.summary;
    summary.time = group.time();
    summary.waiting = group.waiting();
    const size_t best = summary.member / study_.members();
    result.model = results_->model_of(best);
    if (store_) {
      result.model_file = store_->folder().model();
      store_->finish(summary, result.model,
                     study_.plan_of(best).resolve(candidate_config(config_, best)));
      leave_report(result, study_.fold(study_.fold_of(best)));
    }
    if (summary.status == Status::failed) {
      throw failure(summary);
    }
    return result;
  }

  // A failure is only a warning, because the result is safe by then.
  void leave_report(const Result& result, Fold& fold) const {
    try {
      const Sample sample = result.model ? fold.sample(report_rows) : Sample{};
      report_run(folder(), record_, result.summary, result.model,
                 {sample.rows, sample.is_validation});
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
  Study study_;
  std::unique_ptr<Store> store_;
  Continuation continuation_;
  std::unique_ptr<Results> results_;
  Record record_;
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
