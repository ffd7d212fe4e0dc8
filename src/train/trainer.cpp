#include "train/trainer.hpp"

#include <cmath>
#include <utility>

#include "base/checksum.hpp"
#include "kernels/simd/arrays.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {

// Aligned, so that no two threads write to one cache line.
struct alignas(128) Trainer::Worker {
  Sampler sampler;
  std::unique_ptr<Pass> pass;
  std::unique_ptr<Exchange> exchange;
  double loss_sum = 0;
  bool finite = true;
  size_t first_bad_step = SIZE_MAX;
};

double Trainer::take(const Step& step, Worker& worker) {
  double loss = 0;
  for (const Batch& tile : worker.sampler.tiles(step.index)) {  // its rows of the global batch
    loss += worker.pass->propagate(tile);                       // forward, loss, and backward
    worker.exchange->collect(*worker.pass, step);               // the gradient, range by range
  }
  worker.exchange->update(step);  // the sum over workers, and the optimizer on its own slice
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

Trainer::Trainer(const Deployment& deployment, const ResidentRows& training)
    : deployment_(deployment),
      training_(training),
      node_ends_(recipe_.tile_rows > 0 ? node_ends(deployment.topology) : std::vector<size_t>()),
      replica_(deployment),
      threads_(deployment.threads),
      workers_(deployment.threads),
      batches_(deployment.threads) {
  // Each thread makes its own worker, so that its memory is near its core.
  together(world(), [&] {
    threads_.run([&](size_t thread) { workers_[thread] = make_worker(thread); });
    if (recipe_.optimizer.type->is_full_batch()) {
      full_batch_ = std::make_unique<FullBatchStepper>(deployment_, replica_, threads_);
    }
  });
}

Trainer::~Trainer() = default;

std::unique_ptr<Trainer::Worker> Trainer::make_worker(size_t thread) const {
  const WorkerId id = deployment_.worker_in_node(thread);
  const Pool pool = deployment_.pooled ? Pool{id, replica_.pool()} : Pool{};
  const Barrier barrier(replica_.barrier(), id, deployment_.crowded, threads_.failed());
  return std::make_unique<Worker>(
      Worker{.sampler = {training_, recipe_.order, deployment_.slots_of(id.index),
                         recipe_.tile_rows, recipe_.spec.dropout() > 0},
             .pass = deployment_.backend->make_pass(replica_.packed_parameters(), pool),
             .exchange = make_exchange({deployment_, replica_, thread, barrier, node_ends_})});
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

double Trainer::advance(Range steps, size_t rate_cuts) {
  double loss_sum = 0;
  if (full_batch_) {
    for (size_t number = steps.begin; number < steps.end; ++number) {
      for (size_t thread = 0; thread < workers_.size(); ++thread) {
        batches_[thread] = workers_[thread]->sampler.tiles(number).front();
      }
      loss_sum += full_batch_->take(step_at(number, rate_cuts), batches_);
    }
    return loss_sum;
  }
  threads_.run([&](size_t thread) {
    Worker& worker = *workers_[thread];
    worker.loss_sum = 0;
    for (size_t number = steps.begin; number < steps.end; ++number) {
      worker.loss_sum += take(step_at(number, rate_cuts), worker);
      if (!std::isfinite(worker.loss_sum)) {
        worker.first_bad_step = std::min(worker.first_bad_step, number);
      }
    }
  });
  for (const std::unique_ptr<Worker>& worker : workers_) {
    loss_sum += worker->loss_sum;
  }
  return loss_sum;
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
  return workers_.front()->exchange->waiting_seconds();
}

MetricSums Trainer::validate(TableView rows) {
  MetricSums all = recipe_.metric_sums();
  std::vector<MetricSums> of_threads(threads_.count(), all);
  threads_.run([&](size_t thread) {
    constexpr size_t most_rows = 256;
    const Range mine = share(rows.rows, {thread, threads_.count()});
    MetricSums sums = all;
    std::vector<const float*> some;
    std::vector<float> outputs(most_rows * recipe_.spec.outputs());
    for (size_t first = mine.begin; first < mine.end; first += most_rows) {
      some.clear();
      for (size_t row = first; row < std::min(mine.end, first + most_rows); ++row) {
        some.push_back(rows.row(row));
      }
      workers_[thread]->pass->predict(some, outputs.data());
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
