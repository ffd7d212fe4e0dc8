#include "doctor/compare.hpp"

#include <fmt/format.h>
#include <map>
#include <set>
#include "base/text.hpp"

namespace mlptrain::doctor {
namespace {

// "rank 3 on 'a'", or "16 ranks on 'a' and 'b'".
std::string name_ranks(const std::vector<size_t>& chosen, std::span<const RankReport> ranks) {
  std::set<std::string> hosts;
  for (const size_t rank : chosen) {
    hosts.insert(ranks[rank].host);
  }
  return fmt::format(
      "{} on {}",
      chosen.size() == 1 ? fmt::format("rank {}", chosen[0]) : count_of(chosen.size(), "rank"),
      quote_list(std::vector(hosts.begin(), hosts.end())));
}

std::vector<Finding> merge_findings(std::span<const RankReport> ranks) {
  std::vector<Finding> findings;
  std::map<std::string, std::vector<size_t>> finders;
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const Finding& finding : ranks[rank].findings) {
      if (!finders.contains(finding.problem)) {
        findings.push_back(finding);
      }
      finders[finding.problem].push_back(rank);
    }
  }
  for (Finding& finding : findings) {
    if (const std::vector<size_t>& some = finders[finding.problem]; some.size() < ranks.size()) {
      finding.problem = fmt::format("for {}, {}", name_ranks(some, ranks), finding.problem);
    }
  }
  return findings;
}

void find_unlike(std::span<const RankReport> ranks, std::string RankReport::*part, const char* what,
                 std::vector<Finding>& findings) {
  std::map<std::string, std::vector<size_t>> groups;
  std::string usual = ranks.front().*part;
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    std::vector<size_t>& group = groups[ranks[rank].*part];
    group.push_back(rank);
    if (group.size() > groups[usual].size()) {
      usual = ranks[rank].*part;
    }
  }
  for (const auto& [value, group] : groups) {
    if (value != usual) {
      findings.push_back({fmt::format("the {} differs for {}, with {} in place of {}", what,
                                      name_ranks(group, ranks), value, usual),
                          "the slowest sets the pace, and results depend on where ranks land",
                          "Use nodes of one kind, as with 'sbatch --constraint', and the same "
                          "environment on each."});
    }
  }
}

void find_slow(std::span<const RankReport> ranks, std::vector<Finding>& findings) {
  std::vector<double> speeds(ranks.size());
  std::ranges::transform(ranks, speeds.begin(), &RankReport::speed);
  std::ranges::sort(speeds);
  const double median = speeds[speeds.size() / 2];
  std::vector<size_t> slow;
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    if (ranks[rank].speed < 0.65 * median) {  // Clocks and neighbours explain less than this.
      slow.push_back(rank);
    }
  }
  if (!slow.empty()) {
    findings.push_back(
        {fmt::format("{} {} slow", name_ranks(slow, ranks), slow.size() == 1 ? "is" : "are"),
         fmt::format("every step waits for the slowest, which runs at {:.0f}% of the usual speed",
                     100 * speeds.front() / median),
         "Look there for other processes with 'top', or leave it out with 'sbatch --exclude'."});
  }
}

}  // namespace

RankReport report_of(const Facts& facts) {
  const Blas blas = facts.blas.value_or(Blas{.name = "none"});
  return {.host = facts.host,
          .cpu = facts.cpu,
          .blas = blas.kernel.empty() ? blas.name : fmt::format("{} ({})", blas.name, blas.kernel),
          .onednn = std::string(name_of(facts.onednn_unit)),
          .is_crowded = static_cast<double>(facts.share.ranks) > facts.share.host_cores,
          .speed = facts.speeds.sustained,
          .findings = check(facts)};
}

std::vector<Finding> compare(std::span<const RankReport> ranks) {
  std::vector<Finding> findings = merge_findings(ranks);
  find_unlike(ranks, &RankReport::cpu, "CPU", findings);
  find_unlike(ranks, &RankReport::blas, "BLAS", findings);
  find_unlike(ranks, &RankReport::onednn, "instruction set of oneDNN", findings);
  // Among ranks that share cores, speed says only which of them had its turn.
  if (std::ranges::none_of(ranks, &RankReport::is_crowded)) {
    find_slow(ranks, findings);
  }
  return findings;
}

}  // namespace mlptrain::doctor
