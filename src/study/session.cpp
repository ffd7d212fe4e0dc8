#include "study/session.hpp"

#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

Deployment deploy_on(const Site& group, const Config& config, const Fold& fold, const Plan& plan) {
  const Recipe recipe = plan.recipe(config);
  return deploy(group, config.engine, recipe,
                [&](const Topology& topology) { return fold.node_floats(recipe, topology); });
}

}  // namespace

Session::Session(const Site& group, const Config& config, Fold& fold, Trial& trial, TimeSpent& time,
                 std::function<bool()> should_stop, double stretch_seconds)
    : keeps_state_(trial.keeps_state),
      deployment_(deploy_on(group, config, fold, trial.plan)),
      loader_(fold.open_loader(deployment_.recipe, deployment_.topology)),
      trainer_(deployment_, loader_->training(), std::move(should_stop)),
      early_stopping_(config.validation.patience, std::move(trial.state.training.best_parameters)),
      loop_(trainer_, *loader_,
            {trial.steps(), trial.plan.pins.report_every, trial.plan.data.validation_rows > 0,
             stretch_seconds},
            trial.state.training.counters, time) {
  TrainingState state = std::move(trial.state.training);
  on_root(group.world, [&] {
    if (state.parameters.empty()) {
      state.parameters = initialise(deployment_.recipe.spec, config.model.init, config.seed,
                                    config.model.random_biases)
                             .parameters;
    }
  });
  trainer_.restore(state);
  loader_->prepare(state.counters.step);

  const bool cuts_rate = config.optimizer.schedule == Schedule::plateau;
  if (config.validation.patience > 0 || cuts_rate) {
    own_callbacks_.push_back(&early_stopping_);
  }
  if (cuts_rate) {
    own_callbacks_.push_back(&plateau_);
  }
}

Ending Session::run(const Callbacks& callbacks) {
  Callbacks all = own_callbacks_;
  all.insert(all.end(), callbacks.begin(), callbacks.end());
  return ending_ = loop_.run(all);
}

TrialState Session::state(bool is_scored) {
  const Counters& counters = loop_.counters();
  TrialState state;
  state.ending = ending_;
  state.training.counters = counters;
  state.result_step = counters.step;
  state.ranks = trainer_.world().size();
  state.threads = deployment_.threads;
  state.backend = deployment_.backend->name();
  state.kernels = deployment_.backend->kernels();
  if (state.status() == Status::failed) {
    state.detail = ending_ == Ending::not_finite ? loop_.locate_nan() : "";
    return state;
  }

  std::optional<MetricSums> sums;
  if (is_scored && early_stopping_.prefers_best(loop_)) {
    state.result_step = counters.best_step;
    sums = loop_.validation_of(early_stopping_.best_parameters());
  } else if (is_scored) {
    sums = loop_.validation();
  }
  on_root(trainer_.world(), [&] {
    state.validation = sums ? sums->score() : Score{};
    state.training = trainer_.snapshot(counters);
    state.training.best_parameters = early_stopping_.best_parameters();
    if (state.status() == Status::finished && !keeps_state_) {
      state.trim();
    }
  });
  return state;
}

}  // namespace mlptrain
