#include "train/full_batch/stepper.hpp"

#include "base/denormals.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

struct StepAbandoned {};

}  // namespace

FullBatchStepper::FullBatchStepper(const Deployment& deployment, const ResidentRows& training,
                                   Replica& replica, ThreadPool& threads,
                                   std::function<bool()> should_stop)
    : deployment_(deployment),
      replica_(replica),
      team_(deployment.topology, threads, deployment.crowded, std::move(should_stop)),
      batch_(deployment, training, team_),
      point_(spec_.parameter_count()),
      vector_(point_.size()),
      rounded_(point_.size()) {
  const OptimizerOptions& options = deployment.recipe.optimizer;
  if (options.type->uses_jacobian) {
    equations_.emplace(deployment.recipe, batch_, team_);
  }
  on_root(world_, [&] {
    optimizer_ = std::get<OptimizerType::MakeFullBatch>(options.type->make)(options, spec_);
    declared_ = options.type->state(spec_);
    declared_.push_back({"parameters"});
    for (const StateArray& array : declared_) {
      views_.emplace_back(arrays_[array.name] = std::vector<double>(array.values(spec_)));
    }
  });
}

void FullBatchStepper::restore(const TrainingState& state) {
  on_root(world_, [&] {
    for (const std::span<double> array : views_) {
      std::ranges::fill(array, 0);
    }
    std::ranges::copy(state.parameters, views_.back().begin());
    for (size_t i = 0; i < declared_.size(); ++i) {
      if (const auto* saved = find_saved(state.optimizer_float64, declared_[i], spec_)) {
        std::ranges::copy(*saved, views_[i].begin());
      }
    }
  });
}

std::optional<StepResult> FullBatchStepper::take(const Step& step) {
  if (world_.is_root()) {
    lead(step);
  } else {
    do {
      serve();
    } while (request_.call != Call::finish && request_.call != Call::abandon);
  }
  return request_.call == Call::finish ? std::optional(request_.result) : std::nullopt;
}

void FullBatchStepper::lead(const Step& step) {
  const FlushDenormals flush;
  const std::span<double> parameters = views_.back();
  try {
    const StepResult result =
        optimizer_->step(step, *this, parameters, std::span(views_).first(views_.size() - 1));
    ask({Call::finish, 0, result}, parameters);
  } catch (const StepAbandoned&) {
    request_ = {Call::abandon};
    serve();
  }
}

FullBatchStepper::Answer FullBatchStepper::ask(const Request& request,
                                               std::span<const double> point,
                                               std::span<double> vector) {
  request_ = request;
  std::ranges::copy(point, point_.begin());
  std::ranges::copy(vector, vector_.begin());
  const Answer answer = serve();
  if (is_stopped_) {
    throw StepAbandoned();
  }
  std::copy_n(vector_.begin(), vector.size(), vector.begin());
  return answer;
}

FullBatchStepper::Answer FullBatchStepper::serve() {
  world_.broadcast(request_);
  const Call call = request_.call;
  if (call <= Call::correct) {
    world_.broadcast_bytes(std::as_writable_bytes(std::span(point_)));
  }
  if (call == Call::correct || call == Call::solve) {
    world_.broadcast_bytes(std::as_writable_bytes(std::span(vector_)));
  }
  Answer answer;
  switch (call) {
    case Call::loss:
    case Call::gradient:
      answer.losses =
          batch_.evaluate(point_.data(), call == Call::gradient ? vector_ : std::span<double>());
      break;
    case Call::linearise:
      answer.losses = equations_->linearise(point_);
      break;
    case Call::factor:
      answer.number = equations_->factor(request_.shift) ? 1 : 0;
      break;
    case Call::solve:
      equations_->solve(vector_);
      break;
    case Call::correct:
      answer.losses = equations_->correct(point_.data(), vector_);
      break;
    case Call::count:
      answer.number = equations_->effective_parameters();
      break;
    case Call::finish:
      if (deployment_.topology.node.is_root()) {
        std::ranges::copy(point_, rounded_.begin());
        deployment_.backend->pack(rounded_, replica_.packed_parameters());
      }
      deployment_.topology.node.barrier();
      return answer;
    case Call::abandon:
      return answer;
  }
  is_stopped_ = world_.max(team_.is_stopped() ? 1 : 0) == 1;
  return answer;
}

Losses FullBatchStepper::evaluate(std::span<const double> parameters, std::span<double> gradient) {
  return ask({gradient.empty() ? Call::loss : Call::gradient}, parameters, gradient).losses;
}

double FullBatchStepper::residuals() const {
  return static_cast<double>(deployment_.recipe.order.rows *
                             deployment_.recipe.residuals_per_row());
}

Losses FullBatchStepper::linearise(std::span<const double> parameters) {
  return ask({Call::linearise}, parameters).losses;
}

bool FullBatchStepper::factor(double shift) {
  return ask({Call::factor, shift}).number > 0;
}

void FullBatchStepper::solve(std::span<double> pull) {
  ask({Call::solve}, {}, pull);
}

Losses FullBatchStepper::correct(std::span<const double> point, std::span<double> pull) {
  return ask({Call::correct}, point, pull).losses;
}

double FullBatchStepper::effective_parameters() {
  return ask({Call::count}).number;
}

}  // namespace mlptrain
