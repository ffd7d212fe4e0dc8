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

double Trainer::step(Worker& worker, size_t step) const {
  const simd::UpdateStep update = optimizer_.at(step);
  double loss = 0;
  for (const Batch& tile : worker.sampler.tiles(step)) {  // its rows of the global batch
    loss += worker.pass->propagate(tile);                 // forward, loss, and the errors back
    worker.exchange->collect(*worker.pass, update);       // the gradient, range by range
  }
  worker.exchange->update(update);  // the sum over workers, and the optimizer on its own slice
  return loss;
}

Trainer::Trainer(const Deployment& deployment, Recipe recipe, const ResidentRows& training)
    : deployment_(deployment),
      recipe_(std::move(recipe)),
      training_(training),
      node_ends_(recipe_.tile_rows > 0 ? node_ends(deployment.topology) : std::vector<size_t>()),
      optimizer_(recipe_.optimizer, recipe_.order),
      replica_(deployment),
      threads_(deployment.threads),
      workers_(deployment.threads) {
  // Each thread makes its own worker, so that its memory is near its core.
  together(world(),
           [&] { threads_.run([&](size_t thread) { workers_[thread] = make_worker(thread); }); });
}

Trainer::~Trainer() = default;

std::unique_ptr<Trainer::Worker> Trainer::make_worker(size_t thread) const {
  const WorkerId id = deployment_.worker_in_node(thread);
  const Pool pool = deployment_.pooled ? Pool{id, replica_.pool()} : Pool{};
  const Barrier barrier(replica_.barrier(), id, deployment_.crowded, threads_.failed());
  return std::make_unique<Worker>(
      Worker{.sampler = {training_, recipe_.order, deployment_.slots_of(id.index),
                         recipe_.tile_rows, recipe_.spec.dropout() > 0},
             .pass = deployment_.backend->make_pass(replica_.state().parameters, pool),
             .exchange = make_exchange({deployment_, replica_, thread, barrier, node_ends_})});
}

TrainingState Trainer::snapshot(const Counters& counters) const {
  const simd::UpdateState state = replica_.state();
  return {counters, parameters(), replica_.unpacked(state.first_moments),
          replica_.unpacked(state.second_moments)};
}

double Trainer::advance(Range steps) {
  threads_.run([&](size_t thread) {
    Worker& worker = *workers_[thread];
    worker.loss_sum = 0;
    for (size_t number = steps.begin; number < steps.end; ++number) {
      worker.loss_sum += step(worker, number);
      if (!std::isfinite(worker.loss_sum)) {
        worker.first_bad_step = std::min(worker.first_bad_step, number);
      }
    }
  });
  double loss_sum = 0;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    loss_sum += worker->loss_sum;
  }
  return loss_sum;
}

// A gradient that was ever infinite or NaN stays in the second moments, so checking those and the
// parameters now and then misses nothing.
bool Trainer::is_finite() {
  threads_.run([&](size_t thread) {
    const Range mine = share(deployment_.backend->packed_floats(),
                             deployment_.worker_in_node(thread), line_floats);
    const simd::UpdateState state = replica_.state().from(mine.begin);
    workers_[thread]->finite = simd::all_finite({state.parameters, mine.size()}) &&
                               simd::all_finite({state.second_moments, mine.size()});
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
    checksum.add(std::span(replica_.state().parameters, deployment_.backend->packed_floats()));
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
  MetricSums all(recipe_.spec, recipe_.objective);
  std::vector<MetricSums> tallies(threads_.count(), all);
  threads_.run([&](size_t thread) {
    constexpr size_t most_rows = 256;
    const Range mine = share(rows.rows, {thread, threads_.count()});
    MetricSums tally = all;
    std::vector<const float*> some;
    std::vector<float> outputs(most_rows * recipe_.spec.outputs());
    for (size_t first = mine.begin; first < mine.end; first += most_rows) {
      some.clear();
      for (size_t row = first; row < std::min(mine.end, first + most_rows); ++row) {
        some.push_back(rows.row(row));
      }
      workers_[thread]->pass->predict(some, outputs.data());
      tally.add(some, outputs.data());
    }
    tallies[thread] = std::move(tally);
  });
  for (const MetricSums& tally : tallies) {
    all.add(tally);
  }
  world().sum(all.sums());
  return all;
}

}  // namespace mlptrain
