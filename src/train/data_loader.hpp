#pragma once

#include "data/sampler.hpp"
#include "model/scaling.hpp"

namespace mlptrain {

/// Where a rank's rows come from. This one has them all in place from the start.
class DataLoader {
 public:
  DataLoader() = default;
  DataLoader(const ResidentRows& training, TableView validation)
      : training_(training), validation_(validation) {}
  virtual ~DataLoader() = default;

  [[nodiscard]] const ResidentRows& training() const { return training_; }
  /// This rank's own part.
  [[nodiscard]] TableView validation() const { return validation_; }

  /// Collective: makes the rows of this step ready. Returns the first step whose rows are not.
  virtual size_t prepare(size_t) { return SIZE_MAX; }

  /// What its scaled targets stand for.
  TargetUnits target_units;

 protected:
  ResidentRows training_;
  TableView validation_;
};

}  // namespace mlptrain
