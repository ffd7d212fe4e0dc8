#pragma once

#include "formats/job_file.hpp"
#include "run/plan.hpp"

namespace mlptrain {

/// A row of `metrics.csv`, on its way to the root.
struct Report {
  Progress progress;
  Score validation;  ///< Without metrics if there are no validation rows.

  void serialize(auto& archive) { archive(progress, validation); }
};

/// One model of a job, as the root hands it to a group of ranks and gets it back.
struct Member {
  size_t index = 0;
  size_t table = 0;  ///< Which of the job's data sets it trains on.
  Plan plan;
  std::vector<size_t> widths;
  MemberState state;
  std::vector<Report> reports;

  void serialize(auto& archive) { archive(index, table, plan, widths, state, reports); }
};

/// What every rank knows of one of a job's data sets.
struct TableFacts {
  Plan plan;
  Scaling target_scaling;

  void serialize(auto& archive) { archive(plan, target_scaling); }
};

}  // namespace mlptrain
