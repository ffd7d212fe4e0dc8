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

/// Runs every check.
std::vector<Finding> check(const Facts& facts);

}  // namespace mlptrain::doctor
