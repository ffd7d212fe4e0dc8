#include "train/trainer.hpp"

#include <utility>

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
};

double Trainer::step(Worker& worker, size_t step) const {
  const Batch batch = worker.sampler.batch(step);              // its rows of the global batch
  const double loss = worker.pass->propagate(batch);           // forward, loss, and the errors back
  worker.exchange->update(*worker.pass, optimizer_.at(step));  // gradient, sum over workers, Adam
  return loss;
}

Trainer::Trainer(const Deployment& deployment, Recipe recipe, TableView training)
    : deployment_(deployment),
      recipe_(std::move(recipe)),
      training_(training),
      optimizer_(recipe_.optimizer),
      replica_(deployment),
      threads_(deployment.threads),
      workers_(deployment.threads) {
  // Each thread makes its own worker, so that its memory is near its core.
  together(world(),
           [&] { threads_.run([&](size_t thread) { workers_[thread] = make_worker(thread); }); });
}

Trainer::~Trainer() = default;

std::unique_ptr<Trainer::Worker> Trainer::make_worker(size_t thread) const {
  const Pool pool =
      deployment_.pooled ? Pool{deployment_.seat_in_node(thread), replica_.pool()} : Pool{};
  return std::make_unique<Worker>(
      Worker{.sampler = {training_, recipe_.order, deployment_.seat_in_world(thread)},
             .pass = deployment_.backend->make_pass(replica_.adam_state().parameters, pool),
             .exchange = make_exchange(deployment_, replica_, thread, threads_.failed())});
}

TrainingState Trainer::snapshot(const Counters& counters) const {
  TrainingState state{.counters = counters};
  replica_.snapshot(state, recipe_.shape.parameter_count());
  return state;
}

double Trainer::advance(Range steps) {
  threads_.run([&](size_t thread) {
    Worker& worker = *workers_[thread];
    worker.loss_sum = 0;
    for (size_t number = steps.begin; number < steps.end; ++number) {
      worker.loss_sum += step(worker, number);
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
    const Range mine =
        share(deployment_.backend->packed_floats(), deployment_.seat_in_node(thread), line_floats);
    const simd::AdamState state = replica_.adam_state().from(mine.begin);
    workers_[thread]->finite = simd::all_finite({state.parameters, mine.size()}) &&
                               simd::all_finite({state.second_moments, mine.size()});
  });
  return std::all_of(workers_.begin(), workers_.end(),
                     [](const auto& worker) { return worker->finite; });
}

Tally Trainer::validate(TableView rows) {
  Tally all(recipe_.shape, recipe_.loss);
  std::vector<Tally> tallies(threads_.count(), all);
  threads_.run([&](size_t thread) {
    constexpr size_t most_rows = 256;
    const Range mine = share(rows.rows, deployment_.seat_in_world(thread));
    Tally tally = all;
    std::vector<const float*> some;
    std::vector<float> outputs(most_rows * recipe_.shape.outputs());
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
  for (const Tally& tally : tallies) {
    all.add(tally);
  }
  world().sum(all.sums());
  return all;
}

}  // namespace mlptrain
