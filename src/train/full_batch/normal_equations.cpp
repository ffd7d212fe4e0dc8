#include "train/full_batch/normal_equations.hpp"

#include "train/full_batch/explicit_gram.hpp"
#include "train/full_batch/parameter_gram.hpp"
#include "train/full_batch/residual_gram.hpp"

namespace mlptrain {
namespace {

// Calls `visit(output, row, the residual's number, the root of its weight)` for a panel.
template <class Visit>
void for_each_residual(WorkerRows& rows, const Visit& visit) {
  const PanelPass::Lines roots = rows.weigh_residuals();
  for (size_t output = 0; output < roots.count; ++output) {
    for (size_t row = 0; row < rows.rows().size(); ++row) {
      visit(output, row, (rows.rows().begin + row) * roots.count + output, roots[output][row]);
    }
  }
}

// Adds J'b to `sums`, where `residual` gives b from the arguments above.
template <class Residual>
void add_transposed_product(WorkerRows& rows, const Residual& residual, double* sums) {
  PanelPass& pass = rows.pass();
  const PanelPass::Lines seeds = pass.seeds();
  std::fill(seeds.data, seeds[seeds.count], 0.0);
  for_each_residual(rows, [&](size_t output, size_t row, size_t number, double root) {
    seeds[output][row] = root * residual(output, row, number, root);
  });
  pass.backward();
  pass.add_gradient(sums);
}

std::unique_ptr<Gram> make_gram(const Recipe& recipe, Team& team) {
  const bool is_dual = NormalEquations::is_dual(recipe);
  if (!recipe.objective.partials.empty()) {
    return is_dual ? std::unique_ptr<Gram>(std::make_unique<ExplicitResidualGram>(recipe, team))
                   : std::make_unique<ExplicitParameterGram>(recipe, team);
  }
  if (is_dual) {
    return std::make_unique<ResidualGram>(recipe.spec, NormalEquations::size(recipe), team);
  }
  return std::make_unique<ParameterGram>(recipe.spec, team);
}

}  // namespace

size_t NormalEquations::size(const Recipe& recipe) {
  const size_t parameters = recipe.spec.parameter_count();
  return std::min(parameters, std::min(parameters, recipe.order.rows) * recipe.residuals_per_row());
}

NormalEquations::NormalEquations(const Recipe& recipe, BatchRows& batch, Team& team)
    : recipe_(recipe),
      batch_(batch),
      team_(team),
      gram_(make_gram(recipe, team)),
      parameters_(recipe.spec.parameter_count()) {
  (is_dual_ ? multipliers_ : projection_).resize(size(recipe));
  if (team.has_root()) {
    cholesky_.emplace(team, size(recipe));
  }
}

Losses NormalEquations::linearise(std::span<const double> parameters) {
  std::ranges::copy(parameters, parameters_.begin());
  gram_->compute(batch_, parameters.data());
  const Losses losses = batch_.evaluate(parameters.data(), projection_);
  std::ranges::for_each(projection_, [](double& slope) { slope /= 2; });
  return losses;
}

bool NormalEquations::factor(double shift) {
  shift_ = shift;
  return cholesky_ && cholesky_->factor(*gram_, shift);
}

void NormalEquations::solve_primal(std::span<const double> projection, std::span<double> pull) {
  for (size_t i = 0; i < pull.size(); ++i) {
    pull[i] = -projection[i] - shift_ * pull[i];
  }
  cholesky_->solve(pull);
}

Losses NormalEquations::solve_dual(const double* point, std::span<double> pull) {
  const auto add_right_side = [&](WorkerRows& rows, double* sums) {
    rows.add_losses(sums);
    const PanelPass::Lines errors = rows.keep_errors_and_move_to(parameters_.data());
    const PanelPass::Lines pulled = rows.pass().differentiate_along(pull.data());
    for_each_residual(rows, [&](size_t output, size_t row, size_t number, double root) {
      sums[BatchRows::loss_sums + number] = root * (errors[output][row] - pulled[output][row]);
    });
  };
  const std::span<const double> found =
      batch_.sum(point, BatchRows::loss_sums + multipliers_.size(), add_right_side);
  Losses losses;
  if (is_root_) {
    losses = {found[0], found[1]};
    std::ranges::copy(found.subspan(BatchRows::loss_sums), multipliers_.begin());
    cholesky_->solve(multipliers_);
  }
  team_.topology().world.broadcast_bytes(std::as_writable_bytes(std::span(multipliers_)));
  const std::span<const double> ascent =
      batch_.sum(parameters_.data(), pull.size(), [&](WorkerRows& rows, double* sums) {
        add_transposed_product(
            rows, [&](size_t, size_t, size_t number, double) { return multipliers_[number]; },
            sums);
      });
  for (size_t i = 0; is_root_ && i < pull.size(); ++i) {
    pull[i] = -ascent[i] - pull[i];
  }
  return losses;
}

void NormalEquations::solve(std::span<double> pull) {
  if (is_dual_) {
    solve_dual(parameters_.data(), pull);
  } else if (is_root_) {
    solve_primal(projection_, pull);
  }
}

Losses NormalEquations::correct(const double* point, std::span<double> pull) {
  if (is_dual_) {
    return solve_dual(point, pull);
  }
  const auto add_projection = [&](WorkerRows& rows, double* sums) {
    rows.add_losses(sums);
    const PanelPass::Lines errors = rows.keep_errors_and_move_to(parameters_.data());
    add_transposed_product(
        rows,
        [&](size_t output, size_t row, size_t, double root) { return root * errors[output][row]; },
        sums + BatchRows::loss_sums);
  };
  const std::span<const double> found =
      batch_.sum(point, BatchRows::loss_sums + pull.size(), add_projection);
  if (!is_root_) {
    return {};
  }
  solve_primal(found.subspan(BatchRows::loss_sums), pull);
  return {found[0], found[1]};
}

// Both matrices have the same eigenvalues e, apart from zeros, and this is the sum of e / (e +
// shift).
double NormalEquations::effective_parameters() {
  return cholesky_ ? static_cast<double>(size(recipe_)) - shift_ * cholesky_->trace_of_inverse()
                   : 0;
}

}  // namespace mlptrain
