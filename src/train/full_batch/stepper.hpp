#pragma once

#include "train/full_batch/normal_equations.hpp"
#include "train/replica.hpp"

namespace mlptrain {

/// Runs a `FullBatchOptimizer`. Only rank 0 has it and its state, so no rounding can make ranks
/// disagree on a decision. Each of its calls is broadcast, and all ranks then compute the answer.
class FullBatchStepper final : FullBatchLoss, GaussNewton {
 public:
  /// Collective. The references must outlive this. A yes from `should_stop` abandons the step.
  FullBatchStepper(const Deployment& deployment, const ResidentRows& training, Replica& replica,
                   ThreadPool& threads, std::function<bool()> should_stop);

  /// Collective: takes the root's float64 arrays, or else starts from its float32 parameters.
  void restore(const TrainingState& state);
  [[nodiscard]] const NamedArrays<double>& state() const { return arrays_; }

  /// Collective: one step, whose result then goes to the replicas. If it was abandoned, nothing has
  /// changed and nothing is returned.
  std::optional<StepResult> take(const Step& step);
  [[nodiscard]] double waiting_seconds() const { return team_.waiting_seconds(); }

 private:
  // Those up to `correct` come with a point.
  enum class Call { loss, gradient, linearise, finish, correct, solve, factor, count, abandon };
  struct Request {
    Call call;
    double shift = 0;
    StepResult result;  // with `finish`
  };
  struct Answer {
    Losses losses;
    double number = 0;
  };

  Losses evaluate(std::span<const double> parameters, std::span<double> gradient) override;
  GaussNewton& gauss_newton() override { return *this; }
  [[nodiscard]] double residuals() const override;
  Losses linearise(std::span<const double> parameters) override;
  bool factor(double shift) override;
  void solve(std::span<double> pull) override;
  Losses correct(std::span<const double> point, std::span<double> pull) override;
  double effective_parameters() override;

  void lead(const Step& step);
  Answer ask(const Request& request, std::span<const double> point = {},
             std::span<double> vector = {});
  Answer serve();

  const Deployment& deployment_;
  const NetworkSpec& spec_ = deployment_.recipe.spec;
  const Communicator& world_ = deployment_.topology.world;
  Replica& replica_;
  Team team_;
  BatchRows batch_;
  std::optional<NormalEquations> equations_;
  Request request_{};
  std::vector<double> point_;
  std::vector<double> vector_;  // a gradient, or a pull and then a step
  std::vector<float> rounded_;
  bool is_stopped_ = false;
  // On rank 0.
  std::unique_ptr<FullBatchOptimizer> optimizer_;
  NamedArrays<double> arrays_;
  std::vector<StateArray> declared_;  // The last is the parameters.
  std::vector<std::span<double>> views_;
};

}  // namespace mlptrain
