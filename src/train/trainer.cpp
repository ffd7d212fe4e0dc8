#include "train/trainer.hpp"

#include <cmath>
#include <utility>

#include "base/checksum.hpp"
#include "kernels/simd/arrays.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {

// Aligned, so that no two threads write to one cache line.
struct alignas(128) Trainer::Worker {
  WorkerId id;
  Sampler sampler;
  std::unique_ptr<Pass> pass;
  std::unique_ptr<Pass> result_pass;
  std::unique_ptr<Exchange>
      exchange;  // With a full batch there is none, and the pass only validates.
  double loss_sum = 0;
  bool finite = true;
  size_t first_bad_step = SIZE_MAX;
};

double Trainer::take(const Step& step, Worker& worker) const {
  if (deployment_.domains.count() > 1) {
    replica_.refresh_copy(worker.id);  // the new parameters, into each NUMA domain
    worker.exchange->barrier();
  }
  double loss = 0;
  for (const Batch& tile : worker.sampler.tiles(step.index)) {  // its rows of the global batch
    loss += worker.pass->propagate(tile);                       // forward, loss, and backward
    worker.exchange->collect(*worker.pass, step);               // the gradient, range by range
  }
  worker.exchange->update(step);  // the sum over workers, and the optimizer on its own slice
  if (recipe_.averages()) {
    replica_.update_average(step.index, worker.id);
  }
  return loss;
}

Step Trainer::step_at(size_t index, size_t rate_cuts) const {
  const OptimizerOptions& options = recipe_.optimizer;
  const Order& order = recipe_.order;
  const size_t rows =
      options.l2_per_row ? order.rows_before(index + 1) - order.rows_before(index) : 1;
  return {index, learning_rate(options, index, rate_cuts),
          static_cast<float>(options.l2) / static_cast<float>(rows)};
}

Trainer::Trainer(const Deployment& deployment, const ResidentRows& training,
                 std::function<bool()> should_stop)
    : deployment_(deployment),
      training_(training),
      node_ends_(recipe_.tile_rows > 0 ? node_ends(deployment.topology) : std::vector<size_t>()),
      replica_(deployment),
      threads_(deployment.threads),
      workers_(deployment.threads) {
  // Each thread touches its own memory first, so that it lies near its core.
  threads_.run([&](size_t thread) {
    const WorkerId id = deployment_.worker_in_node(thread);
    const auto confined = deployment_.domains.confine(id.index);
    replica_.claim(id);
  });
  deployment_.topology.node.barrier();
  together(world(),
           [&] { threads_.run([&](size_t thread) { workers_[thread] = make_worker(thread); }); });
  if (recipe_.is_full_batch()) {
    full_batch_ = std::make_unique<FullBatchStepper>(deployment_, training_, replica_, threads_,
                                                     std::move(should_stop));
  }
}

Trainer::~Trainer() = default;

std::unique_ptr<Trainer::Worker> Trainer::make_worker(size_t thread) const {
  const WorkerId id = deployment_.worker_in_node(thread);
  const auto confined = deployment_.domains.confine(id.index);
  const Pool pool = deployment_.pooled ? Pool{id, replica_.pool()} : Pool{};
  const Barrier barrier(replica_.barrier(), id, deployment_.crowded, threads_.failed());
  const Range slots = recipe_.is_full_batch() ? Range{} : deployment_.slots_of(id.index);
  auto worker = std::make_unique<Worker>(
      Worker{id, {training_, recipe_.order, slots, recipe_.tile_rows, recipe_.spec.dropout() > 0}});
  worker->pass = deployment_.backend->make_pass(replica_.nearest_parameters(id.index), pool);
  if (replica_.packed_result() != replica_.nearest_parameters(id.index)) {
    worker->result_pass = deployment_.backend->make_predictor(replica_.packed_result());
  }
  if (!recipe_.is_full_batch()) {
    worker->exchange = make_exchange({deployment_, replica_, thread, barrier, node_ends_});
  }
  return worker;
}

void Trainer::restore(const TrainingState& state) {
  replica_.restore(state);
  if (full_batch_) {
    full_batch_->restore(state);
  }
}

TrainingState Trainer::snapshot(const Counters& counters) const {
  TrainingState state{counters, parameters()};
  state.optimizer = replica_.optimizer_state();
  state.optimizer_float64 = full_batch_ ? full_batch_->state() : NamedArrays<double>();
  return state;
}

Advance Trainer::advance_full_batch(Range steps) {
  constexpr std::array endings{Ending::paused, Ending::no_descent, Ending::singular,
                               Ending::line_search_failed};
  Advance done{steps.begin};
  for (; done.end < steps.end && done.ending == Ending::paused; ++done.end) {
    const std::optional<StepResult> result = full_batch_->take(step_at(done.end, 0));
    if (!result) {
      break;
    }
    done.loss_sum += world().is_root() ? result->loss * static_cast<double>(recipe_.order.rows) : 0;
    done.ending = endings.at(static_cast<size_t>(result->stall));
  }
  return done;
}

Advance Trainer::advance(Range steps, size_t rate_cuts) {
  if (full_batch_) {
    return advance_full_batch(steps);
  }
  threads_.run([&](size_t thread) {
    Worker& worker = *workers_[thread];
    const auto confined = deployment_.domains.confine(worker.id.index);
    worker.loss_sum = 0;
    for (size_t number = steps.begin; number < steps.end; ++number) {
      worker.loss_sum += take(step_at(number, rate_cuts), worker);
      if (!std::isfinite(worker.loss_sum)) {
        worker.first_bad_step = std::min(worker.first_bad_step, number);
      }
    }
    if (recipe_.averages()) {
      worker.exchange->barrier();
    }
  });
  Advance done{steps.end};
  for (const std::unique_ptr<Worker>& worker : workers_) {
    done.loss_sum += worker->loss_sum;
  }
  return done;
}

// A gradient that was ever infinite or NaN stays in the parameters or the optimizer's state, so
// checking those now and then misses nothing.
bool Trainer::is_finite() {
  threads_.run([&](size_t thread) {
    const std::span<const float> state = replica_.all_state();
    const Range mine = share(state.size(), deployment_.worker_in_node(thread), line_floats);
    workers_[thread]->finite = simd::all_finite(state.subspan(mine.begin, mine.size()));
  });
  return std::all_of(workers_.begin(), workers_.end(),
                     [](const auto& worker) { return worker->finite; });
}

size_t Trainer::first_bad_step() const {
  size_t first = SIZE_MAX;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    first = std::min(first, worker->first_bad_step);
  }
  return first;
}

bool Trainer::replicas_agree() {
  const Topology& topology = deployment_.topology;
  bool agree = true;
  if (topology.nodes > 1 && topology.node.is_root()) {
    Checksum checksum;
    checksum.add(std::span(replica_.packed_parameters(), deployment_.backend->packed_floats()));
    std::uint32_t roots = checksum.value();
    topology.across.broadcast(roots);
    agree = roots == checksum.value();
  }
  return topology.nodes == 1 || world().min(agree ? 1 : 0) == 1;
}

double Trainer::waiting_seconds() const {
  return full_batch_ ? full_batch_->waiting_seconds()
                     : workers_.front()->exchange->waiting_seconds();
}

MetricSums Trainer::validate(TableView rows, const TargetUnits& targets) {
  MetricSums all = recipe_.metric_sums(targets);
  std::vector<MetricSums> of_threads(threads_.count(), all);
  threads_.run([&](size_t thread) {
    constexpr size_t most_rows = 256;
    const Range mine = share(rows.rows, {thread, threads_.count()});
    const Worker& worker = *workers_[thread];
    MetricSums sums = all;
    std::vector<const float*> some;
    std::vector<float> outputs(most_rows * recipe_.spec.outputs());
    for (size_t first = mine.begin; first < mine.end; first += most_rows) {
      some.clear();
      for (size_t row = first; row < std::min(mine.end, first + most_rows); ++row) {
        some.push_back(rows.row(row));
      }
      (worker.result_pass ? worker.result_pass : worker.pass)->predict(some, outputs.data());
      sums.add(some, outputs.data());
    }
    of_threads[thread] = std::move(sums);
  });
  for (const MetricSums& sums : of_threads) {
    all.add(sums);
  }
  world().sum(all.sums());
  return all;
}

}  // namespace mlptrain
