#include "study/choose_recipe.hpp"

#include <fmt/format.h>

namespace mlptrain {
namespace {

constexpr double trial_work = 5e10;

constexpr size_t least_tried_rows = 30;
constexpr size_t most_smooth_tried_rows = 2000;
// A held-out error below this share of the deviation leaves no room for noise.
constexpr double smooth_error = 3e-3;
// Above it, Levenberg-Marquardt must leave this share of the others' error, which on noise it never
// does. It is not asked again where their error is this large.
constexpr double smooth_margin = 0.6;
constexpr double roughest_smooth_error = 0.3;
// On few rows a lower error may be luck, so a recipe must beat those before it by this factor.
constexpr double winning_margin = 0.97;

class Chooser {
 public:
  Chooser(const TrialFits& fits, size_t rows, double effort)
      : classifies_(fits.classifies()),
        fits_(fits),
        trial_work_(effort * trial_work),
        shape_{rows, fits.inputs(), fits.outputs(), fits.partials()},
        tried_{fits.rows(), fits.inputs(), fits.outputs()},
        splits_(tried_.rows < 1000   ? 3
                : tried_.rows < 2500 ? 2
                                     : 1) {}

  ChosenRecipe choose() {
    if (!shape_.partials.empty()) {
      return run_on_derivatives();
    }
    if (tried_.rows < least_tried_rows) {
      return {{"There are too few rows or too many columns for trial fits, so this recipe suits "
               "most tables."},
              noisy_run(noisy_kinds[0]),
              noisy_kinds.data()};
    }
    const double smooth = classifies_ ? HUGE_VAL : try_smooth(1);
    if (smooth < smooth_error) {
      return smooth_run(1);
    }
    const NoisyKind* best = noisy_kinds.data();
    double lowest = HUGE_VAL;
    for (const NoisyKind& kind : noisy_kinds) {
      const NoisyPlan trial = plan(kind, tried_, trial_work_ / static_cast<double>(splits_));
      if (kind.bins == 0 || trial.kind.bins > 0) {
        const double error = note(kind.title, fits_.run(trial.recipe(), splits_));
        if (error < winning_margin * lowest) {
          best = &kind;
          lowest = error;
        }
      }
    }
    // Levenberg-Marquardt starts slowly on a wavy function, and then gains far more from a long
    // run.
    const double to_beat = smooth_margin * lowest;
    if (lowest < roughest_smooth_error && smooth < HUGE_VAL &&
        (smooth < to_beat || try_smooth(2) < to_beat)) {
      return smooth_run(0.85);
    }
    return {reasons(fmt::format("So the data counts as noisy or rough, and gets {}.", best->title)),
            noisy_run(*best), best};
  }

 private:
  [[nodiscard]] NoisyPlan plan(const NoisyKind& kind, const TableShape& shape, double work) const {
    return {kind, shape, work, [&](size_t bins) { return fits_.ramps(bins); }};
  }

  double note(const char* title, double error) {
    errors_.push_back(std::isfinite(error) ? fmt::format("  {:<8.2g} {}", error, title)
                                           : fmt::format("  failed   {}", title));
    return error;
  }

  double try_smooth(size_t effort) {
    const TableShape shape{std::min(tried_.rows, effort * most_smooth_tried_rows), tried_.inputs,
                           tried_.outputs};
    const size_t least_steps = 30 * effort;
    const double work = trial_work_ * static_cast<double>(effort);
    if (shape.step_work(lm_optimizer, {8, 8, 8}, shape.rows) * static_cast<double>(least_steps) >
        3 * trial_work * static_cast<double>(effort)) {
      return HUGE_VAL;
    }
    Proposal trial = smooth_recipe(shape, work, {least_steps});
    trial.insert(trial.end(), {{"ensemble.members", "1"}, {"validation.patience", "15"}});
    return note(effort > 1 ? "Levenberg-Marquardt, for longer" : "Levenberg-Marquardt",
                fits_.run(trial, shape.rows < 500 ? splits_ : 1, shape.rows));
  }

  [[nodiscard]] std::vector<std::string> reasons(const std::string& verdict) const {
    std::vector lines{fmt::format(
        "Short trial fits on {} left {} on held-out ones:",
        tried_.rows < shape_.rows * 9 / 10 ? "a sample of the rows" : "these rows",
        classifies_ ? "this cross-entropy" : "this RMSE, over the target's deviation,")};
    lines.insert(lines.end(), errors_.begin(), errors_.end());
    lines.push_back(verdict);
    return lines;
  }

  [[nodiscard]] ChosenRecipe smooth_run(double share_left) const {
    Proposal recipe = smooth_recipe(shape_, share_left * shape_.smooth_run_work());
    recipe.insert(recipe.begin(), hold_out(shape_.rows < 2000 ? 0.1 : 0.05));
    return {reasons("So the data counts as smooth, and gets Levenberg-Marquardt."), recipe};
  }

  // What has derivatives is smooth, so only the cost is in question.
  [[nodiscard]] ChosenRecipe run_on_derivatives() const {
    constexpr double least_steps = 60;
    if (least_steps * shape_.step_work(lm_optimizer, {10, 10, 10}, shape_.rows) >
        shape_.smooth_run_work()) {
      const NoisyKind& soap = noisy_kinds.back();
      return {
          {"The data has derivatives, and is too large for Levenberg-Marquardt. So it gets SOAP."},
          noisy_run(soap),
          &soap};
    }
    return {{"The data has derivatives, so it counts as smooth, and gets Levenberg-Marquardt."},
            smooth_run(1).settings};
  }

  [[nodiscard]] Proposal noisy_run(const NoisyKind& kind) const {
    const double work = shape_.noisy_run_work();
    const NoisyPlan run = plan(kind, shape_, work / 3);
    Proposal recipe = run.recipe();
    recipe.insert(recipe.begin(), hold_out(shape_.rows < 50 ? 0.2 : 0.1));
    recipe.push_back(
        ensemble_of(count_within(work, run.step_work * static_cast<double>(run.steps), 3, 10)));
    return recipe;
  }

  static Setting hold_out(double fraction) {
    return {"validation.fraction", fmt::format("{}", fraction),
            R"(of the rows, held out; for a time series, add split = "tail")"};
  }

  bool classifies_;
  const TrialFits& fits_;
  double trial_work_;
  TableShape shape_;
  TableShape tried_;
  size_t splits_;
  std::vector<std::string> errors_;
};

}  // namespace

ChosenRecipe choose_recipe(const TrialFits& fits, size_t rows, double effort) {
  return Chooser(fits, rows, effort).choose();
}

}  // namespace mlptrain
