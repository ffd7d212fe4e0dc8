#include "cluster.hpp"
#include "experiments.hpp"
#include "train/trainer.hpp"

namespace mlptrain::simulator {
namespace {

// Rabenseifner's, which MPI libraries take for long messages. It needs a float for each rank.
constexpr const char* long_allreduce = "rab_rdb";
constexpr size_t folded_floats = 16'384;
// The exchange polls after each. The fused back end gives it 430 for the wide workload.
constexpr size_t gradient_ranges = 256;

class BusyPass final : public Pass {
 public:
  explicit BusyPass(Busy busy) : busy_(busy) {}

  double propagate(const Batch&) override {
    spend(busy_.seconds - busy_.gradient_seconds);
    return 0;
  }
  void gradient(GradientSink& sink) override {
    for (size_t index = 0; index < gradient_ranges; ++index) {
      const Range range = share(folded_floats, {index, gradient_ranges});
      spend(busy_.gradient_seconds / gradient_ranges);
      std::fill_n(sink.open(range), range.size(), 0.0F);
      sink.close(range);
    }
  }
  void predict(Rows, float*) override {}

 private:
  Busy busy_;
};

class BusyBackend final : public Backend {
 public:
  explicit BusyBackend(Busy busy) : busy_(busy) {}

  [[nodiscard]] std::string name() const override { return "busy"; }
  [[nodiscard]] std::string kernels() const override { return "none"; }
  [[nodiscard]] size_t packed_floats() const override { return folded_floats; }
  [[nodiscard]] size_t longest_range() const override { return folded_floats / gradient_ranges; }
  [[nodiscard]] Range layer_range(size_t) const override { return {0, folded_floats}; }
  void pack(std::span<const float>, float*) const override {}
  void unpack(const float*, std::span<float>) const override {}
  [[nodiscard]] std::unique_ptr<Pass> make_pass(const float*, Pool) const override {
    return std::make_unique<BusyPass>(busy_);
  }

 private:
  Busy busy_;
};

double fold_for(size_t floats) {
  return static_cast<double>(floats) / folded_floats;
}

}  // namespace

double time_leaders(size_t ranks, size_t floats, Busy busy) {
  constexpr size_t steps = 4;
  const size_t nodes = divide_up(ranks, cores_per_node);
  const Recipe recipe{NetworkSpec({1, 1}),
                      Loss::mse,
                      {nodes, nodes},
                      {.beta1 = 0.9, .beta2 = 0.999, .epsilon = 1e-8}};
  const Buffer values(2 * nodes);
  double seconds = 0;
  simulate({nodes, 1, long_allreduce, fold_for(floats)}, [&](const Communicator& world) {
    Deployment deployment = deploy({world, {}, {}}, {BackendKind::reference, 1}, recipe);
    deployment.backend = std::make_unique<BusyBackend>(busy);
    deployment.overlapped = busy.gradient_seconds > 0 && nodes > 1;
    Trainer trainer(deployment, {{values.data(), nodes, 2}});
    trainer.advance({0, 1});
    const double start = now();
    trainer.advance({1, 1 + steps});
    seconds = std::max(seconds, (now() - start) / steps);
  });
  return seconds;
}

double time_flat(size_t ranks, size_t floats, double busy_seconds) {
  double seconds = 0;
  simulate({ranks, cores_per_node, long_allreduce, fold_for(floats)},
           [&](const Communicator& world) {
             std::vector<float> gradient(folded_floats);
             spend(busy_seconds);
             world.sum(gradient);
             seconds = std::max(seconds, now());
           });
  return seconds;
}

}  // namespace mlptrain::simulator
