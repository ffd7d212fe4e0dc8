#include "train/full_batch/residual_gram.hpp"

#include <array>

namespace mlptrain {

size_t ResidualGram::factors(const NetworkSpec& spec) {
  return 2 * spec.units() - spec.inputs() - spec.outputs() + spec.layers().size();
}

// The stride is an odd number of cache lines, so that a column spreads over the cache's sets.
ResidualGram::ResidualGram(const NetworkSpec& spec, size_t residuals, Team& team)
    : spec_(spec),
      team_(team),
      stride_(round_up(residuals, 2 * simd::line_grain) + 8),
      factors_(team, factors(spec) * stride_) {}

void ResidualGram::store(WorkerRows& rows, size_t output) const {
  double* to = factors_.data() + rows.rows().begin * spec_.outputs() + output;
  for (size_t layer = 0; layer < spec_.layers().size(); ++layer) {
    for (const PanelPass::Lines& lines : {rows.pass().inputs(layer), rows.pass().deltas(layer)}) {
      for (size_t line = 0; line < lines.count; ++line, to += stride_) {
        for (size_t row = 0; row < rows.rows().size(); ++row) {
          to[row * spec_.outputs()] = lines[line][row];
        }
      }
    }
  }
}

// Each node writes its own residuals' factors among zeros, so the sum over nodes gathers them.
void ResidualGram::compute(BatchRows& batch, const double* parameters) {
  team_.run([&](Team::Member& member) {
    const Range slice = share(factors_.span().size(), member.id);
    std::fill_n(factors_.data() + slice.begin, slice.size(), 0.0);
    member.meet();
    WorkerRows& rows = batch.of(member);
    for (size_t panel = 0; panel < rows.panels() && !member.should_stop(); ++panel) {
      rows.forward(panel, parameters);
      rows.weigh_residuals();
      for (size_t output = 0; output < spec_.outputs(); ++output) {
        rows.backward_from(output);
        store(rows, output);
      }
    }
    member.meet();
  });
  team_.sum_across_nodes(factors_.span());
}

void ResidualGram::fill(Range columns, double* strip) const {
  constexpr size_t side = simd::line_grain;
  for (size_t first = 0; first < columns.end; first += side, strip += side * side) {
    const double* lines = factors_.data();
    const auto dot_products = [&](size_t count) {
      std::array<double, side * side> block{};
      simd::add_product({lines + first, 1, stride_}, {lines + columns.begin, count, stride_}, side,
                        {block.data(), side, side});
      lines += count * stride_;
      return block;
    };
    std::fill_n(strip, side * side, 0.0);
    for (const Layer& layer : spec_.layers()) {
      const std::array inputs = dot_products(layer.inputs + 1);
      const std::array deltas = dot_products(layer.outputs);
      for (size_t i = 0; i < side * side; ++i) {
        strip[i] += inputs[i] * deltas[i];
      }
    }
  }
}

}  // namespace mlptrain
