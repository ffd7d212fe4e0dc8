#include "train/full_batch/explicit_gram.hpp"

namespace mlptrain {
namespace {

// A tile's lines fill under half of a 512 KB second-level cache, and those that pass them half of
// the first-level cache.
constexpr size_t held_lines = 96;
constexpr size_t passing_lines = 8;

void clear_together(const Team::Member& member, std::span<double> values) {
  const Range slice = share(values.size(), member.id, line_floats);
  std::fill_n(values.data() + slice.begin, slice.size(), 0.0);
}

}  // namespace

ExplicitParameterGram::ExplicitParameterGram(const Recipe& recipe, Team& team)
    : size_(recipe.spec.parameter_count()),
      residuals_per_row_(recipe.residuals_per_row()),
      team_(team),
      sums_(team, size_ * size_),
      panels_(team, team.size() * (1 + size_) * PanelPass::stride) {}

double* ExplicitParameterGram::panel_of(size_t member) const {
  return panels_.data() + member * (1 + size_) * PanelPass::stride;
}

// Tiles go to whoever is free, the longest first. Each takes the panels in their order.
void ExplicitParameterGram::add_round(Team::Member& member) const {
  const size_t tiles = divide_up(size_, held_lines);
  for (size_t tile = member.take_number(); tile < tiles; tile = member.take_number()) {
    const size_t end = size_ - tile * held_lines;
    const Range own{end - std::min(end, held_lines), end};
    for (size_t other = 0; other < member.id.count && !member.should_stop(); ++other) {
      const auto length = static_cast<size_t>(panel_of(other)[0]);
      const PanelPass::Lines lines{panel_of(other) + PanelPass::stride, size_, PanelPass::stride};
      for (size_t first = 0; length > 0 && first < end; first += passing_lines) {
        const Range below{std::max(own.begin, first), end};
        simd::add_dot_products(lines.slice(below),
                               lines.slice({first, std::min(end, first + passing_lines)}), length,
                               {sums_.data() + below.begin * size_ + first, below.size(), size_});
      }
    }
  }
}

// In each round, every member publishes one residual of each row of a panel.
void ExplicitParameterGram::compute(BatchRows& batch, const double* parameters) {
  team_.run([&](Team::Member& member) {
    clear_together(member, sums_.span());
    WorkerRows& rows = batch.of(member);
    double* const own = panel_of(member.id.index);
    for (size_t round = 0; round < batch.most_panels() * residuals_per_row_; ++round) {
      own[0] = 0;
      if (const size_t panel = round / residuals_per_row_; panel < rows.panels()) {
        if (round % residuals_per_row_ == 0) {
          rows.forward(panel, parameters);
          rows.weigh_residuals();
        }
        rows.backward_from(round % residuals_per_row_);
        rows.pass().write_gradients(own + PanelPass::stride, PanelPass::stride);
        own[0] = static_cast<double>(rows.pass().length());
      }
      member.meet();
      add_round(member);
      if (!member.meet()) {
        break;
      }
    }
  });
  team_.sum_across_nodes(sums_.span());
}

void ExplicitParameterGram::fill(Range columns, double* strip) const {
  for (size_t row = 0; row < columns.end; ++row) {
    for (size_t column = columns.begin; column < columns.end; ++column) {
      strip[row * simd::line_grain + column - columns.begin] =
          sums_.data()[std::max(row, column) * size_ + std::min(row, column)];
    }
  }
}

ExplicitResidualGram::ExplicitResidualGram(const Recipe& recipe, Team& team)
    : parameters_(recipe.spec.parameter_count()),
      residuals_per_row_(recipe.residuals_per_row()),
      stride_(round_up(parameters_, 2 * simd::line_grain) + 8),
      team_(team),
      jacobian_(team, recipe.order.rows * residuals_per_row_ * stride_),
      panels_(team.threads(), std::vector<double>(parameters_ * PanelPass::stride)) {}

// Each node writes its own rows of J among zeros, so the sum over nodes gathers them.
void ExplicitResidualGram::compute(BatchRows& batch, const double* parameters) {
  team_.run([&](Team::Member& member) {
    clear_together(member, jacobian_.span());
    member.meet();
    WorkerRows& rows = batch.of(member);
    double* const lines = panels_[member.thread].data();
    for (size_t panel = 0; panel < rows.panels() && !member.should_stop(); ++panel) {
      rows.forward(panel, parameters);
      rows.weigh_residuals();
      for (size_t output = 0; output < residuals_per_row_; ++output) {
        rows.backward_from(output);
        rows.pass().write_gradients(lines, PanelPass::stride);
        for (size_t row = 0; row < rows.rows().size(); ++row) {
          const size_t residual = (rows.rows().begin + row) * residuals_per_row_ + output;
          for (size_t i = 0; i < parameters_; ++i) {
            jacobian_.data()[residual * stride_ + i] = lines[i * PanelPass::stride + row];
          }
        }
      }
    }
    member.meet();
  });
  team_.sum_across_nodes(jacobian_.span());
}

void ExplicitResidualGram::fill(Range columns, double* strip) const {
  std::fill_n(strip, columns.end * simd::line_grain, 0.0);
  for (size_t first = 0; first < parameters_; first += PanelPass::most_rows) {
    const size_t length =
        round_up(std::min(parameters_ - first, PanelPass::most_rows), simd::line_grain);
    const PanelPass::Lines lines{jacobian_.data() + first, columns.end, stride_};
    simd::add_dot_products(lines, lines.slice(columns), length,
                           {strip, columns.end, simd::line_grain});
  }
}

}  // namespace mlptrain
