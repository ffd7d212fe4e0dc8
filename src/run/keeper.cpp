#include "run/keeper.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"
#include "mlptrain/error.hpp"
#include "run/advice.hpp"
#include "run/first_model.hpp"

namespace mlptrain {
namespace {

Request with_files_expanded(Request request) {
  expand_files(request.config);
  return request;
}

std::string advice_on(Ending failure, const Config& config, const Checkpoints* checkpoints) {
  std::string remedy =
      failure == Ending::replicas_differ
          ? "A node may be faulty, or this MPI's allreduce gives ranks different bits. Run it "
            "again with engine.reproducible = true, which needs no allreduce."
          : fmt::format("Lower optimizer.learning_rate (now {:g}), or set {}.",
                        config.optimizer.learning_rate,
                        config.data.scale == Scale::none ? "data.scale = \"standard\""
                                                         : "optimizer.warmup_steps");
  if (checkpoints == nullptr) {
    return remedy;
  }
  const std::filesystem::path& checkpoint = checkpoints->newest();
  return fmt::format("{} {}", remedy,
                     checkpoint.empty()
                         ? "No checkpoint had been written yet."
                         : fmt::format("The last good checkpoint is {}.", shown(checkpoint)));
}

}  // namespace

Keeper::Keeper(Request request, size_t ranks, Observer& observer)
    : request_(with_files_expanded(std::move(request))),
      observer_(observer),
      dataset_(load_dataset(request_.config)),
      plan_(first_plan(request_.config, dataset_, ranks)),
      archive_(request_.keeps_files ? std::make_unique<Archive>(request_, dataset_, plan_, observer)
                                    : nullptr) {}

TrainingState Keeper::recover() {
  if (std::optional<ModelFile> file = archive_ ? archive_->recover() : std::nullopt) {
    model_ = std::move(file->model);
    return std::move(file->state).value();
  }
  model_ = first_model(request_.config, dataset_);
  return {.parameters = model_.network.parameters};
}

void Keeper::adopt(Scalings scalings) {
  model_.input_scaling = std::move(scalings.inputs);
  model_.target_scaling = std::move(scalings.targets);
  model_.input_statistics = std::move(scalings.facts);
}

Buffer Keeper::release_table() {
  return scaled_rows(model_, std::move(dataset_.table));
}

void Keeper::begin(const Deployment& deployment, size_t step) {
  const Config& config = request_.config;
  if (archive_) {
    archive_->begin(deployment, step);
  }
  const Recipe recipe = plan_.recipe(config, model_.network.spec);
  observer_.open({folder(),
                  dataset_.name,
                  dataset_.schema,
                  recipe,
                  deployment,
                  plan_.validation_rows,
                  {step, plan_.steps(config)}});
  introduce(config, plan_, dataset_, observer_);
}

std::optional<Score> Keeper::score(const std::optional<MetricSums>& tally) const {
  return tally ? std::optional(tally->score(model_.target_scaling)) : std::nullopt;
}

void Keeper::report(const Progress& progress, const std::optional<MetricSums>& validation) {
  const std::optional<Score> result = score(validation);
  if (archive_) {
    archive_->report(progress, result);
  }
  observer_.report(progress, result);
}

void Keeper::save(TrainingState state, Feed& feed) {
  if (archive_) {
    archive_->save(model_, std::move(state), feed);
  }
}

Result Keeper::end(const Outcome& outcome, const Trainer& trainer, Feed& feed,
                   TableView validation) {
  const Deployment& deployment = trainer.deployment();
  const Summary summary{
      .status = status_of(outcome.ending),
      .reason = reason_for(outcome.ending) + outcome.culprit,
      .steps = outcome.progress.step,
      .epochs = outcome.progress.epoch,
      .batch_size = plan_.pins.batch_size,
      .ranks = deployment.topology.world.size(),
      .threads = deployment.threads,
      .backend = deployment.backend->name(),
      .kernels = deployment.backend->kernels(),
      .seconds = outcome.progress.seconds,
      .train_loss = outcome.progress.train_loss,
      .waiting = outcome.progress.waiting,
      .validation = score(outcome.validation),
      .best_step = request_.config.validation.patience > 0 ? outcome.result_step : 0,
      .time = outcome.time};
  if (archive_) {
    archive_->checkpoints().finish();
  }
  model_.network.parameters = trainer.parameters();
  if (archive_) {
    const auto paused = feed.pause();
    const ResidentRows& training = feed.training();
    archive_->end(outcome.failed() ? nullptr : &model_, summary, validation,
                  training.streamed ? TableView{} : training.table);
  }
  if (outcome.failed()) {
    throw RunError(
        shown(folder()),
        fmt::format("training diverged by step {}: {}", with_commas(summary.steps), summary.reason),
        advice_on(outcome.ending, request_.config, checkpoints()));
  }
  return archive_ ? Result{summary, archive_->folder().model()}
                  : Result{.summary = summary, .kept_model = model_};
}

}  // namespace mlptrain
