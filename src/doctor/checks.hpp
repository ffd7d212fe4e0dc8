#pragma once

#include <string>
#include <vector>
#include "doctor/facts.hpp"

namespace mlptrain::doctor {

/// What is wrong, what that costs, and what to do. Only the last is a whole sentence.
struct Finding {
  std::string problem;
  std::string cost;
  std::string fix;

  [[nodiscard]] std::string line() const { return problem + ": " + cost + ". " + fix; }
  void serialize(auto& archive) { archive(problem, cost, fix); }
};

// Each adds what it finds. A cost is as measured, where `facts` has the speed.

void check_blas(const Facts& facts, std::vector<Finding>& findings);
void check_onednn(const Facts& facts, std::vector<Finding>& findings);
void check_crowding(const Facts& facts, std::vector<Finding>& findings);
void check_binding(const Facts& facts, std::vector<Finding>& findings);
void check_build(const Facts& facts, std::vector<Finding>& findings);
void check_shared_memory(const Facts& facts, std::vector<Finding>& findings);
void check_folder(const Facts& facts, std::vector<Finding>& findings);

/// All of them.
std::vector<Finding> check(const Facts& facts);

}  // namespace mlptrain::doctor
