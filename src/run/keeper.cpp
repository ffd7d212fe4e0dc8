#include "run/keeper.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/files.hpp"
#include "mlptrain/error.hpp"
#include "run/first_model.hpp"

namespace mlptrain {
namespace {

Request with_files_expanded(Request request) {
  expand_files(request.config);
  return request;
}

Status status_of(const Outcome& outcome) {
  if (outcome.diverged()) {
    return Status::failed;
  }
  return outcome.ending == Ending::finished ? Status::finished : Status::stopped;
}

std::string reason_for(Ending ending) {
  switch (ending) {
    case Ending::out_of_time:
      return "the time limit was reached";
    case Ending::interrupted:
      return "a signal asked for it";
    case Ending::not_finite:
      return "the loss or a weight became infinite or NaN";
    case Ending::loss_exploded:
      return "the loss grew to over 10,000 times its first value";
    default:
      return "";
  }
}

std::string advice_on_divergence(const Config& config, const std::filesystem::path& checkpoint) {
  return fmt::format(
      "Lower optimizer.learning_rate (now {:g}), or {}. {}", config.optimizer.learning_rate,
      config.data.scale == Scale::none ? "set data.scale = \"standard\""
                                       : "set optimizer.warmup_steps",
      checkpoint.empty() ? "No checkpoint had been written yet."
                         : fmt::format("The last good checkpoint is {}.", shown(checkpoint)));
}

}  // namespace

Keeper::Keeper(Request request, size_t ranks, Observer& observer)
    : request_(with_files_expanded(std::move(request))),
      observer_(observer),
      dataset_(load_dataset(request_.config)),
      plan_(first_plan(request_.config, dataset_, ranks)),
      destination_(request_, dataset_, plan_) {}

std::optional<Result> Keeper::earlier_result() const {
  if (destination_.action() != Destination::Action::nothing_to_do) {
    return std::nullopt;
  }
  return Result{read_summary(folder().summary()).value_or(Summary{}), folder().model(), true};
}

TrainingState Keeper::begin(const Deployment& deployment) {
  const Config& config = request_.config;
  TrainingState state = load_or_start();
  write_settings(deployment);
  metrics_ =
      std::make_unique<MetricsLog>(folder().metrics(), config.train.loss, state.counters.step);

  apply_scaling(model_.input_scaling, dataset_.table, 0);
  apply_scaling(model_.target_scaling, dataset_.table, model_.input_scaling.size());

  const Recipe recipe = plan_.recipe(config, model_.network.shape);
  observer_.open({folder().path(),
                  dataset_.name,
                  dataset_.schema,
                  recipe,
                  deployment,
                  plan_.validation_rows,
                  {state.counters.step, plan_.steps(config)}});
  return state;
}

TrainingState Keeper::load_or_start() {
  const bool resumes = destination_.action() == Destination::Action::resume;
  if (!resumes) {  // Before the claim, because a bad init_from must leave no folder behind.
    model_ = first_model(request_.config, dataset_, observer_);
  }
  destination_.claim(observer_);
  checkpoints_ = std::make_unique<Checkpoints>(folder().checkpoints());
  if (resumes) {
    if (std::optional<ModelFile> file = checkpoints_->load_newest(observer_); file && file->state) {
      if (file->model.network.shape.widths() != shape().widths() ||
          file->model.loss != request_.config.train.loss) {
        throw InputError(shown(checkpoints_->newest()), "it holds the network of another run",
                         "Move it away, or start again with --fresh.");
      }
      model_ = std::move(file->model);
      return std::move(*file->state);
    }
    if (std::filesystem::exists(folder().model())) {
      throw InputError(shown(folder().checkpoints()), "the checkpoints to go on from are gone",
                       "Start a new run from its model.h5 with model.init_from, or add --fresh.");
    }
    observer_.note("The last start left no checkpoint, so this one begins at step 0.");
    model_ = first_model(request_.config, dataset_, observer_);
  }
  return {.parameters = model_.network.parameters};
}

// The record comes first: with it, whatever else a crash leaves is a run that can be resumed.
void Keeper::write_settings(const Deployment& deployment) const {
  const Config& config = request_.config;
  const Config resolved = resolve(config, plan_, dataset_.schema, deployment);
  Record record{settings_of(config), settings_of(resolved), dataset_.fingerprint, plan_.pins,
                plan_.steps(config)};
  if (const std::optional<Record> first = read_record(folder().record())) {
    record.requested = first->requested;
  }
  write_atomically(folder().record(), encode_record(record));
  write_atomically(
      folder().config(),
      "# Every setting of this run. Training it repeats the run.\n" + write_config(resolved));
  std::error_code error;
  std::filesystem::create_directory(folder().checkpoints(), error);
  check_written(folder().checkpoints(), error);
}

std::optional<Score> Keeper::score(const std::optional<Tally>& tally) const {
  return tally ? std::optional(tally->score(model_.target_scaling)) : std::nullopt;
}

void Keeper::report(const Progress& progress, const std::optional<Tally>& validation) {
  const std::optional<Score> result = score(validation);
  metrics_->append(progress, result);
  observer_.report(progress, result);
}

void Keeper::save(const TrainingState& state) {
  metrics_->sync();
  checkpoints_->save(model_, state, request_.config.checkpoint.keep);
}

Result Keeper::end(const Outcome& outcome, const Deployment& deployment,
                   std::vector<float> parameters) {
  const Summary summary{.status = status_of(outcome),
                        .reason = reason_for(outcome.ending),
                        .steps = outcome.progress.step,
                        .epochs = outcome.progress.epoch,
                        .batch_size = plan_.pins.batch_size,
                        .ranks = deployment.topology.world.size(),
                        .threads = deployment.threads,
                        .backend = deployment.backend->name(),
                        .kernels = deployment.backend->kernels(),
                        .seconds = outcome.progress.seconds,
                        .train_loss = outcome.progress.train_loss,
                        .validation = score(outcome.validation)};
  if (!outcome.diverged()) {
    model_.network.parameters = std::move(parameters);
    write_atomically(folder().model(), encode_model(model_));
  }
  write_atomically(folder().summary(), encode_summary(summary));
  if (outcome.diverged()) {
    throw RunError(
        shown(folder().path()),
        fmt::format("training diverged by step {}: {}", with_commas(summary.steps), summary.reason),
        advice_on_divergence(request_.config, checkpoints_->newest()));
  }
  return {summary, folder().model()};
}

}  // namespace mlptrain
