#include "doctor/doctor.hpp"

#include "doctor/compare.hpp"

namespace mlptrain::doctor {

Diagnosis diagnose(const Site& site) {
  const Communicator& world = site.world;
  Diagnosis diagnosis{.facts = quick_facts(site)};
  add_blas(diagnosis.facts);
  diagnosis.facts.system_blas = system_blas();
  add_speeds(diagnosis.facts, world);
  if (world.size() > 1) {
    diagnosis.network = measure_network(site);
  }

  std::vector<RankReport> reports{report_of(diagnosis.facts)};
  if (!world.is_root()) {
    world.send(to_packet(reports.front()), 0);
    return diagnosis;
  }
  for (size_t rank = 1; rank < world.size(); ++rank) {
    reports.push_back(from_packet<RankReport>(world.receive(rank)));
  }
  diagnosis.findings = compare(reports);
  return diagnosis;
}

}  // namespace mlptrain::doctor
