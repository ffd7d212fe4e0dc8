#include "run/shared_table.hpp"

#include "parallel/agreement.hpp"

namespace mlptrain {
namespace {

NodeMemory spread(const Topology& topology, size_t floats, Buffer table) {
  together(topology.world, [&] { table.resize(topology.node.is_root() ? floats : 0); });
  if (topology.node.is_root()) {
    topology.across.broadcast_bytes(std::as_writable_bytes(table.span()));
  }
  return {topology.node, floats, std::move(table)};
}

}  // namespace

SharedTable::SharedTable(const Topology& topology, const Plan& plan, Buffer rows)
    : memory_(spread(topology, plan.table_floats(), std::move(rows))),
      table_{memory_.data(), plan.training_rows + plan.validation_rows, plan.table_width},
      training_rows_(plan.training_rows) {}

}  // namespace mlptrain
