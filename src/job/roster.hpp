#pragma once

#include "job/member.hpp"

namespace mlptrain {

/// A job's members and their data, as the root has them before any is trained.
struct Roster {
  /// Loads each distinct data set once. Throws if any member's settings cannot work.
  explicit Roster(const Config& config);

  /// Works out each member's plan, for groups of this many ranks.
  void plan_for(const Config& config, size_t ranks);

  /// Shares out the unfinished members so that the groups end at about the same time.
  [[nodiscard]] std::vector<std::vector<size_t>> queues(const Config& config,
                                                        const std::vector<MemberState>& states,
                                                        size_t groups) const;

  [[nodiscard]] std::string fingerprint() const;

  struct Material {
    Dataset dataset;
    Model model;  ///< The scaling and names, and any weights from `model.init_from`.
    bool has_weights;
  };

  std::vector<Material> materials;
  std::vector<Member> members;  ///< Without their states.
};

}  // namespace mlptrain
