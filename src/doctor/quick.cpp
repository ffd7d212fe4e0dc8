#include "doctor/quick.hpp"

#include "doctor/checks.hpp"

namespace mlptrain::doctor {

std::vector<std::string> quick_warnings(const Site& site, Needs needs) {
  Facts facts = quick_facts(site);
  if (needs.blas) {
    add_blas(facts);
  }
  std::vector<Finding> findings;
  for (const auto one : {check_build, check_blas, check_onednn, check_folder}) {
    one(facts, findings);
  }
  if (needs.more_cores) {
    check_binding(facts, findings);
  }
  std::vector<std::string> lines(findings.size());
  std::ranges::transform(findings, lines.begin(), &Finding::line);
  return lines;
}

}  // namespace mlptrain::doctor
