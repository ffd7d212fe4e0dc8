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

std::string advice_on(Ending failure, const Config& config,
                      const std::filesystem::path& checkpoint) {
  const std::string remedy =
      failure == Ending::replicas_differ
          ? "A node may be faulty, or this MPI's allreduce gives ranks different bits. Run it "
            "again with engine.reproducible = true, which needs no allreduce."
          : fmt::format("Lower optimizer.learning_rate (now {:g}), or set {}.",
                        config.optimizer.learning_rate,
                        config.data.scale == Scale::none ? "data.scale = \"standard\""
                                                         : "optimizer.warmup_steps");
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
      destination_(request_, dataset_.fingerprint, plan_) {}

TrainingState Keeper::recover() {
  if (destination_.action() == Destination::Action::resume) {
    destination_.claim(observer_);
    checkpoints_ = std::make_unique<Checkpoints>(folder());
    if (std::optional<TrainingState> state = load_checkpoint()) {
      return std::move(*state);
    }
  }
  model_ = first_model(request_.config, dataset_);
  return {.parameters = model_.network.parameters};
}

std::optional<TrainingState> Keeper::load_checkpoint() {
  ModelFile file;
  const auto load = [&](const std::filesystem::path& path) {
    file = read_model_file(path);
    return file.state ? file.state->counters.step : SIZE_MAX;
  };
  if (!checkpoints_->load_newest(load, observer_)) {
    return std::nullopt;
  }
  if (file.model.network.shape.widths() != shape().widths() ||
      file.model.loss != request_.config.train.loss) {
    throw InputError(shown(checkpoints_->newest()), "it holds the network of another run",
                     "Move it away, or start again with --fresh.");
  }
  model_ = std::move(file.model);
  return std::move(file.state);
}

void Keeper::adopt(Scalings scalings) {
  model_.input_scaling = std::move(scalings.inputs);
  model_.target_scaling = std::move(scalings.targets);
  model_.input_facts = std::move(scalings.facts);
}

Buffer Keeper::release_table() {
  return scaled_rows(model_, std::move(dataset_.table));
}

void Keeper::begin(const Deployment& deployment, size_t step) {
  const Config& config = request_.config;
  if (!checkpoints_) {
    destination_.claim(observer_);
    checkpoints_ = std::make_unique<Checkpoints>(folder());
  }
  destination_.write_settings(resolve(config, plan_, dataset_.schema, deployment),
                              dataset_.fingerprint, plan_);
  metrics_ = std::make_unique<MetricsLog>(folder().metrics(), config.train.loss,
                                          std::span(&step, 1), false);
  const Recipe recipe = plan_.recipe(config, model_.network.shape);
  observer_.open({folder().path(),
                  dataset_.name,
                  dataset_.schema,
                  recipe,
                  deployment,
                  plan_.validation_rows,
                  {step, plan_.steps(config)}});
  const char* label = "Like";
  for (const std::string& line : explain_like(config, plan_)) {
    observer_.note(fmt::format("{:<10}{}", std::exchange(label, ""), line));
  }
  for (const std::string& warning : dataset_.warnings) {
    observer_.warn(warning);
  }
}

std::optional<Score> Keeper::score(const std::optional<Tally>& tally) const {
  return tally ? std::optional(tally->score(model_.target_scaling)) : std::nullopt;
}

void Keeper::report(const Progress& progress, const std::optional<Tally>& validation) {
  const std::optional<Score> result = score(validation);
  metrics_->append(progress, result);
  observer_.report(progress, result);
}

void Keeper::save(TrainingState state, Feed& feed) {
  const size_t step = state.counters.step;
  auto encode = [this, &feed, state = std::move(state)] {
    metrics_->sync();
    const auto paused = feed.pause();
    return encode_checkpoint(model_, state);
  };
  checkpoints_->save(step, std::move(encode), request_.config.checkpoint.keep);
}

Result Keeper::end(const Outcome& outcome, const Trainer& trainer, TableView validation,
                   TableView training) {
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
  folder().confirm_claim();
  if (!outcome.failed()) {
    model_.network.parameters = trainer.parameters();
    write_atomically(folder().model(), encode_model(model_));
  }
  write_atomically(folder().summary(), encode_summary(summary));
  leave_report(folder().path(), outcome.failed() ? nullptr : &model_, validation, training,
               observer_);
  if (outcome.failed()) {
    throw RunError(
        shown(folder().path()),
        fmt::format("training diverged by step {}: {}", with_commas(summary.steps), summary.reason),
        advice_on(outcome.ending, request_.config, checkpoints_->newest()));
  }
  return {summary, folder().model()};
}

}  // namespace mlptrain
