#include "run/run.hpp"

#include "base/stopwatch.hpp"
#include "parallel/agreement.hpp"
#include "run/advice.hpp"
#include "run/cataloguing.hpp"
#include "run/keeper.hpp"
#include "run/shared_table.hpp"

namespace mlptrain {
namespace {

// Only the root has a keeper, and only there does the loop call what needs one.
class Relay final : public Supervisor {
 public:
  Relay(Keeper* keeper, Feed& feed, Observer& observer)
      : keeper_(keeper),
        checkpoints_(keeper != nullptr ? keeper->checkpoints() : nullptr),
        feed_(feed),
        observer_(observer) {}
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() override {
    if (checkpoints_ != nullptr) {
      checkpoints_->wait();
    }
  }

  // After a failed write, the save that comes with stopping reports it.
  bool wants_stop() override {
    return observer_.wants_stop() || (checkpoints_ != nullptr && checkpoints_->has_failed());
  }
  void show(const Progress& progress) override { observer_.show(progress); }
  void report(const Progress& progress, const std::optional<MetricSums>& validation) override {
    keeper_->report(progress, validation);
  }
  void save(TrainingState state) override { keeper_->save(std::move(state), feed_); }

 private:
  Keeper* keeper_;
  Checkpoints* checkpoints_;
  Feed& feed_;
  Observer& observer_;
};

// One start of a run, as every rank goes through it.
class Start {
 public:
  Start(const Communicator& world, const Request& request, Observer& observer)
      : world_(world), request_(request), config_(request.config), observer_(observer) {}

  Result run() {
    std::optional<Result> earlier;
    on_root(world_, [&] {
      keeper_ = std::make_unique<Keeper>(request_, world_.size(), observer_);
      earlier = keeper_->earlier_result();
      plan_ = earlier ? Plan{} : keeper_->plan();
    });
    world_.broadcast(plan_);
    if (plan_.training_rows == 0) {
      return earlier.value_or(Result{});
    }

    const Site site = survey_site(world_);
    if (plan_.is_catalogued) {
      share_catalog(site);
    }
    std::vector<size_t> widths = keeper_ ? keeper_->spec().widths() : std::vector<size_t>();
    world_.broadcast(widths);
    together(world_, [&] {
      recipe_ = plan_.recipe(config_,
                             NetworkSpec(widths, config_.model.activation, config_.model.dropout));
    });
    deployment_ = deploy(site, config_.engine, demand());
    on_root(world_, [&] {
      state_ = keeper_->recover();
      const size_t useful =
          useful_threads(deployment_.demand, deployment_.backend_kind, world_.size(), SIZE_MAX);
      warn_of_machine(site, config_, config_.engine.threads == 0 && useful > deployment_.threads,
                      observer_);
    });
    return plan_.is_catalogued ? train_on_shards() : train_on_table();
  }

 private:
  void share_catalog(const Site& site) {
    if (keeper_) {
      config_ = keeper_->config();
      catalog_ = keeper_->dataset().catalog.value_or(Catalog{});
    }
    for (Paths* files : {&config_.data.files, &config_.data.targets_files,
                         &config_.validation.files, &config_.validation.targets_files}) {
      world_.broadcast(*files);
    }
    world_.broadcast(catalog_);
    if (config_.train.loss == Loss::cross_entropy && catalog_.schema.classes.empty()) {
      catalog_.schema.classes = find_classes(site, config_, catalog_.schema);
    }
    if (keeper_) {
      keeper_->dataset().schema = catalog_.schema;
    }
  }

  [[nodiscard]] Demand demand() const {
    Demand demand = recipe_.demand();
    demand.floats_on_root = plan_.is_catalogued ? 0 : plan_.table_floats();
    demand.node_floats = [this](const Topology& topology) {
      return plan_.is_catalogued
                 ? NodePart(recipe_, topology, catalog_, config_.data.memory_budget).floats
                 : plan_.table_floats();
    };
    return demand;
  }

  Result train_on_table() {
    Buffer rows;
    on_root(world_, [&] { rows = keeper_->release_table(); });
    const SharedTable table(deployment_.topology, plan_, std::move(rows));
    Feed feed(table.training(config_.data.shards), table.validation(deployment_.topology.id()));
    return train_on(feed, table.validation({}));
  }

  Result train_on_shards() {
    ShardFeed feed(recipe_, deployment_.topology, catalog_, all_parts(config_),
                   config_.data.memory_budget);
    Scalings scalings = keeper_ ? keeper_->scalings() : Scalings{};
    feed.load(config_.data.scale, scalings);
    if (keeper_) {
      keeper_->adopt(std::move(scalings));
    }
    return train_on(feed, feed.validation());
  }

  // `validation` is as much of it as the root can see.
  Result train_on(Feed& feed, TableView validation) {
    world_.broadcast(state_.counters);
    const Counters counters = state_.counters;
    on_root(world_, [&] { keeper_->begin(deployment_, counters.step); });
    feed.prepare(counters.step);
    observer_.expect_silence(0);
    Trainer trainer(deployment_, recipe_, feed.training());
    std::vector<float> best = std::move(state_.best_parameters);
    trainer.restore(std::exchange(state_, {}));
    Relay relay(keeper_.get(), feed, observer_);
    const double loading = since_start_.seconds();
    Outcome outcome =
        run_loop(trainer, feed, plan_.timetable(config_, request_.time_limit() - loading), counters,
                 std::move(best), relay);
    outcome.time.loading = loading;

    Result result;
    on_root(world_, [&] { result = keeper_->end(outcome, trainer, feed, validation); });
    world_.broadcast(result.summary.status);
    return result;
  }

  const Communicator& world_;
  const Request& request_;
  Config config_;
  Observer& observer_;
  Stopwatch since_start_;
  std::unique_ptr<Keeper> keeper_;
  Plan plan_;
  Catalog catalog_;
  Recipe recipe_;
  Deployment deployment_;
  TrainingState state_;
};

}  // namespace

Result train_one(const Communicator& world, const Request& request, Observer& observer) {
  return Start(world, request, observer).run();
}

}  // namespace mlptrain
