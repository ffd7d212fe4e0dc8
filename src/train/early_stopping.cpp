#include "train/early_stopping.hpp"

#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

double monitored_loss(Loop& loop) {
  const std::optional<MetricSums>& sums = loop.validation();
  return sums ? sums->weighted_loss() : loop.progress().train_loss;
}

}  // namespace

void EarlyStopping::on_interval(Loop& loop) {
  Counters& counters = loop.counters();
  const double loss = monitored_loss(loop);
  if (!(loss < counters.best_loss)) {
    ++counters.stale_reports;
    return;
  }
  counters.best_loss = loss;
  counters.best_step = counters.step;
  counters.stale_reports = 0;
  if (patience_ > 0) {
    on_root(loop.trainer().world(), [&] { best_parameters_ = loop.trainer().parameters(); });
  }
}

bool EarlyStopping::prefers_best(Loop& loop) const {
  const Counters& counters = loop.counters();
  return patience_ > 0 && counters.best_step > 0 && counters.best_step < counters.step &&
         !(monitored_loss(loop) < counters.best_loss);
}

void CutRateOnPlateau::on_interval(Loop& loop) {
  Counters& counters = loop.counters();
  const size_t patience = loop.trainer().recipe().optimizer.cut_patience;
  counters.rate_cuts +=
      counters.stale_reports > 0 && counters.stale_reports % patience == 0 ? 1 : 0;
}

}  // namespace mlptrain
