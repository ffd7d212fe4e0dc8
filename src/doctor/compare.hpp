#pragma once

#include <span>
#include "doctor/checks.hpp"

namespace mlptrain::doctor {

/// What one rank tells the root.
struct RankReport {
  std::string host;
  std::string cpu;
  std::string blas;
  std::string onednn;
  bool is_crowded = false;
  double speed = 0;  ///< Sustained GFLOP/s.
  std::vector<Finding> findings;

  void serialize(auto& archive) { archive(host, cpu, blas, onednn, is_crowded, speed, findings); }
};

RankReport report_of(const Facts& facts);

/// Every rank's findings, each once and with its place, and then the ranks that are unlike the rest
/// or slower.
std::vector<Finding> compare(std::span<const RankReport> ranks);

}  // namespace mlptrain::doctor
