#include "run/archive.hpp"

#include "formats/files.hpp"
#include "run/advice.hpp"

namespace mlptrain {

Archive::Archive(const Request& request, const Dataset& dataset, Plan& plan, Observer& observer)
    : config_(request.config),
      dataset_(dataset),
      plan_(plan),
      observer_(observer),
      destination_(request, dataset.fingerprint, plan) {}

void Archive::claim() {
  if (!checkpoints_) {
    destination_.claim(observer_);
    checkpoints_ = std::make_unique<Checkpoints>(folder());
  }
}

std::optional<ModelFile> Archive::recover() {
  if (destination_.action() != Destination::Action::resume) {
    return std::nullopt;
  }
  claim();
  ModelFile file;
  const auto load = [&](const std::filesystem::path& path) {
    file = read_model_file(path);
    return file.state ? file.state->counters.step : SIZE_MAX;
  };
  if (!checkpoints_->load_newest(load, observer_)) {
    return std::nullopt;
  }
  if (file.model.network.spec.widths() != dataset_.spec(config_).widths() ||
      file.model.loss != config_.train.loss) {
    throw InputError(shown(checkpoints_->newest()), "it holds the network of another run",
                     "Move it away, or start again with --fresh.");
  }
  return file;
}

void Archive::begin(const Deployment& deployment, size_t step) {
  claim();
  destination_.write_settings(resolve(config_, plan_, dataset_.schema, deployment),
                              dataset_.fingerprint, plan_);
  metrics_ = std::make_unique<MetricsLog>(folder().metrics(), config_.train.loss,
                                          std::span(&step, 1), false);
}

void Archive::save(const Model& model, TrainingState state, Feed& feed) {
  const size_t step = state.counters.step;
  auto encode = [this, &model, &feed, state = std::move(state)] {
    metrics_->sync();
    const auto paused = feed.pause();
    return encode_checkpoint(model, state);
  };
  checkpoints_->save(step, std::move(encode), config_.checkpoint.keep);
}

void Archive::end(const Model* model, const Summary& summary, TableView validation,
                  TableView training) const {
  folder().confirm_claim();
  if (model != nullptr) {
    write_atomically(folder().model(), encode_model(*model));
  }
  write_atomically(folder().summary(), encode_summary(summary));
  leave_report(folder().path(), model, validation, training, observer_);
}

}  // namespace mlptrain
