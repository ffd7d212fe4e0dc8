#include "run/run.hpp"

#include "base/stopwatch.hpp"
#include "parallel/agreement.hpp"
#include "parallel/node_memory.hpp"
#include "run/keeper.hpp"

namespace mlptrain {
namespace {

// Only the root has a keeper, and only there does the loop call what needs one.
class Relay final : public Supervisor {
 public:
  Relay(Keeper* keeper, Observer& observer) : keeper_(keeper), observer_(observer) {}

  bool wants_stop() override { return observer_.wants_stop(); }
  void show(const Progress& progress) override { observer_.show(progress); }
  void report(const Progress& progress, const std::optional<Tally>& validation) override {
    keeper_->report(progress, validation);
  }
  void save(const TrainingState& state) override { keeper_->save(state); }

 private:
  Keeper* keeper_;
  Observer& observer_;
};

// Gives every node the root's table.
NodeMemory spread(const Topology& topology, size_t floats, Buffer table) {
  together(topology.world, [&] { table.resize(topology.node.is_root() ? floats : 0); });
  if (topology.node.is_root()) {
    topology.across.broadcast_bytes(std::as_writable_bytes(table.span()));
  }
  return {topology.node, floats, std::move(table)};
}

Result run(const Communicator& world, const Request& request, Observer& observer) {
  const Stopwatch since_start;
  const Config& config = request.config;

  std::unique_ptr<Keeper> keeper;
  std::optional<Result> earlier;
  Plan plan;
  std::vector<size_t> widths;  // stays empty if there is nothing to do
  on_root(world, [&] {
    keeper = std::make_unique<Keeper>(request, world.size(), observer);
    earlier = keeper->earlier_result();
    plan = keeper->plan();
    widths = earlier ? widths : keeper->shape().widths();
  });
  world.broadcast(plan);
  world.broadcast(widths);
  if (widths.empty()) {
    return earlier.value_or(Result{});
  }

  const Shape shape(widths);
  const Deployment deployment =
      deploy(world, world.split_by_node(), config.engine,
             {shape, config.train.loss, plan.pins.batch_size, plan.table_floats()});
  TrainingState state;
  Buffer rows;
  on_root(world, [&] {
    state = keeper->begin(deployment);
    rows = keeper->release_table();
  });
  const NodeMemory memory = spread(deployment.topology, plan.table_floats(), std::move(rows));
  const TableView table{memory.data(), plan.training_rows + plan.validation_rows, plan.table_width};

  Trainer trainer(deployment, plan.recipe(config, shape), table.slice({0, plan.training_rows}));
  world.broadcast(state.counters);
  const Counters counters = state.counters;
  trainer.restore(std::exchange(state, {}));

  Relay relay(keeper.get(), observer);
  const Outcome outcome = run_loop(trainer, table.slice({plan.training_rows, table.rows}),
                                   plan.timetable(config, since_start.seconds()), counters, relay);
  Result result;
  on_root(world, [&] {
    result = keeper->end(outcome, deployment, trainer.snapshot(outcome.counters).parameters);
  });
  world.broadcast(result.summary.status);
  return result;
}

}  // namespace

Result train(const Communicator& world, const Request& request, Observer& observer) {
  try {
    return run(world, request, observer);
  } catch (const AgreedError<SettingError>& error) {
    throw AgreedError<InputError>(request.config.locate(error));
  }
}

}  // namespace mlptrain
