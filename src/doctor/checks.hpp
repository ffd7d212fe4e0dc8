#pragma once

#include <string>
#include <vector>
#include "doctor/facts.hpp"

namespace mlptrain::doctor {

/// One warning. `problem` and `cost` are clauses, and `fix` is a sentence.
struct Finding {
  std::string problem;
  std::string cost;
  std::string fix;

  [[nodiscard]] std::string line() const { return problem + ": " + cost + ". " + fix; }
  void serialize(auto& archive) { archive(problem, cost, fix); }
};

// Each check appends its findings. It quotes a measured cost if `facts.speeds` has one.

void check_blas(const Facts& facts, std::vector<Finding>& findings);
void check_onednn(const Facts& facts, std::vector<Finding>& findings);
void check_oversubscription(const Facts& facts, std::vector<Finding>& findings);
void check_binding(const Facts& facts, std::vector<Finding>& findings);
void check_build(const Facts& facts, std::vector<Finding>& findings);
void check_shared_memory(const Facts& facts, std::vector<Finding>& findings);
void check_folder(const Facts& facts, std::vector<Finding>& findings);

/// Runs every check.
std::vector<Finding> check(const Facts& facts);

}  // namespace mlptrain::doctor
