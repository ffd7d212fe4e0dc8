#pragma once

#include <mutex>

#include "data/sampler.hpp"

namespace mlptrain {

/// Where a rank's rows come from. This one has them all in place from the start.
class Feed {
 public:
  Feed() = default;
  Feed(const ResidentRows& training, TableView validation)
      : training_(training), validation_(validation) {}
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  virtual ~Feed() = default;

  [[nodiscard]] const ResidentRows& training() const { return training_; }
  /// This rank's own part.
  [[nodiscard]] TableView validation() const { return validation_; }

  /// Collective: makes the rows of this step ready. Returns the first step whose rows are not.
  virtual size_t prepare(size_t) { return SIZE_MAX; }
  /// While the result lives, no file is being read. HDF5 serves one thread at a time.
  virtual std::unique_lock<std::mutex> pause() { return {}; }

 protected:
  ResidentRows training_;
  TableView validation_;
};

}  // namespace mlptrain
