#include "train/full_batch/parameter_gram.hpp"

#include <array>
#include <cmath>

namespace mlptrain {
namespace {

// A tile's pairs of deltas fill under half of a 512 KB second-level cache, and the pairs of inputs
// that meet them half of the first-level cache.
constexpr size_t tile_lines = 96;
constexpr size_t input_lines = 8;
// Smaller tiles share out more evenly, but form the same pairs more often.
constexpr size_t tiles_per_worker = 8;
constexpr size_t least_tile_inputs = 48;

constexpr size_t triangle(size_t side) {
  return side * (side + 1) / 2;
}

// A parameter as an entry of its layer's matrix, whose last column is the biases.
struct Place {
  size_t layer = 0;
  size_t unit = 0;
  size_t input = 0;
};

Place place_of(const NetworkSpec& spec, size_t parameter) {
  const auto found = std::ranges::upper_bound(spec.layers(), parameter, {}, &Layer::end);
  const size_t layer = found - spec.layers().begin();
  const size_t weight = parameter - found->weights_at;
  return parameter < found->biases_at()
             ? Place{layer, weight / found->inputs, weight % found->inputs}
             : Place{layer, parameter - found->biases_at(), found->inputs};
}

}  // namespace

size_t ParameterGram::Pairs::size() const {
  return shape == Shape::rectangle  ? first.size() * second.size()
         : shape == Shape::triangle ? triangle(first.size())
                                    : first.size();
}

size_t ParameterGram::Pairs::index_of(size_t i, size_t j) const {
  return shape == Shape::rectangle  ? i * second.size() + j
         : shape == Shape::triangle ? triangle(std::max(i, j)) + std::min(i, j)
                                    : i;
}

simd::LinePair ParameterGram::Pairs::at(size_t index, const double* panel) const {
  size_t i = index;
  size_t j = index;
  if (shape == Shape::rectangle) {
    i = index / second.size();
    j = index % second.size();
  } else if (shape == Shape::triangle) {
    i = static_cast<size_t>((std::sqrt(8 * static_cast<double>(index) + 1) - 1) / 2);
    j = index - triangle(i);
  }
  return {panel + (first.begin + i + j * skew) * PanelPass::stride,
          panel + (second.begin + j) * PanelPass::stride};
}

ParameterGram::PanelLayout::PanelLayout(const NetworkSpec& spec) : lines(1) {
  const auto take = [&](size_t count) { return Range{std::exchange(lines, lines + count), lines}; };
  for (const Layer& layer : spec.layers()) {
    inputs.push_back(take(layer.inputs + 1));
  }
  const Range roots = take(spec.outputs());
  for (const Layer& layer : std::span(spec.layers()).first(spec.layers().size() - 1)) {
    deltas.push_back(take(layer.outputs));
    hidden_units += layer.outputs;
  }
  deltas.push_back(roots);
  lines += (spec.outputs() - 1) * hidden_units;
}

// An output unit has a delta only in its own residual.
ParameterGram::Block ParameterGram::block_of(const PanelLayout& layout, size_t lower,
                                             size_t upper) {
  using Shape = Pairs::Shape;
  const Shape shape = lower == upper ? Shape::triangle : Shape::rectangle;
  Block block{{shape, layout.deltas[lower], layout.deltas[upper]},
              {shape, layout.inputs[lower], layout.inputs[upper]}};
  if (upper + 1 < layout.deltas.size()) {
    block.deltas.terms = layout.deltas.back().size();
  } else if (lower < upper) {
    block.deltas.skew = layout.hidden_units;
  } else {
    block.deltas.shape = Shape::diagonal;
  }
  return block;
}

double ParameterGram::entries(const NetworkSpec& spec) {
  double count = 0;
  double below = 0;
  for (const Layer& layer : spec.layers()) {
    const auto units = static_cast<double>(layer.outputs);
    const auto inputs = static_cast<double>(layer.inputs + 1);
    const double deltas = &layer == &spec.layers().back() ? units : units * (units + 1) / 2;
    count += below * units * inputs + deltas * inputs * (inputs + 1) / 2;
    below += units * inputs;
  }
  return count;
}

double ParameterGram::doubles_per_worker(const NetworkSpec& spec) {
  return static_cast<double>(PanelLayout(spec).lines + tile_lines + input_lines) *
         PanelPass::stride;
}

ParameterGram::ParameterGram(const NetworkSpec& spec, Team& team)
    : spec_(spec),
      team_(team),
      layout_(spec),
      sums_(team, static_cast<size_t>(entries(spec))),
      panels_(team, team.size() * layout_.lines * PanelPass::stride),
      pairs_(team.threads()) {
  for (size_t upper = 0, offset = 0; upper < spec.layers().size(); ++upper) {
    for (size_t lower = 0; lower <= upper; ++lower) {
      Block& block = blocks_.emplace_back(block_of(layout_, lower, upper));
      block.offset = std::exchange(offset, offset + block.deltas.size() * block.inputs.size());
    }
  }
  cut_into_tiles();
  team.run([&](const Team::Member& member) {
    pairs_[member.thread].resize(2 * (tile_lines + input_lines) * PanelPass::stride);
  });
}

// The largest come first, so that the workers run out of tiles at about the same time.
void ParameterGram::cut_into_tiles() {
  const size_t most_inputs = std::max(
      least_tile_inputs, sums_.span().size() / (tiles_per_worker * team_.size() * tile_lines));
  for (size_t block = 0; block < blocks_.size(); ++block) {
    const size_t deltas = blocks_[block].deltas.size();
    const size_t inputs = blocks_[block].inputs.size();
    const size_t down = divide_up(deltas, tile_lines);
    const size_t across = divide_up(inputs, most_inputs);
    for (size_t i = 0; i < down * across; ++i) {
      tiles_.push_back({block, share(deltas, {i / across, down}, 3),
                        share(inputs, {i % across, across}, input_lines)});
    }
  }
  std::ranges::stable_sort(tiles_, std::greater(), [](const Tile& tile) {
    return tile.deltas.size() * tile.inputs.size();
  });
}

double* ParameterGram::panel_of(size_t member) const {
  return panels_.data() + member * layout_.lines * PanelPass::stride;
}

void ParameterGram::publish(WorkerRows& rows, double* panel) const {
  const PanelPass& pass = rows.pass();
  const auto copy = [&](PanelPass::Lines lines, size_t to) {
    std::copy(lines.data, lines[lines.count], panel + to * PanelPass::stride);
  };
  panel[0] = static_cast<double>(pass.length());
  for (size_t layer = 0; layer < layout_.inputs.size(); ++layer) {
    copy(pass.inputs(layer), layout_.inputs[layer].begin);
  }
  copy(rows.weigh_residuals(), layout_.deltas.back().begin);
  for (size_t output = 0; output < spec_.outputs(); ++output) {
    rows.backward_from(output);
    for (size_t layer = 0; layer + 1 < layout_.deltas.size(); ++layer) {
      copy(pass.deltas(layer), layout_.deltas[layer].begin + output * layout_.hidden_units);
    }
  }
}

void ParameterGram::add(const Tile& tile, const double* panel, double* pairs) const {
  const auto length = static_cast<size_t>(panel[0]);
  const auto form = [&](const Pairs& from, Range some, double* out) {
    std::array<simd::LinePair, tile_lines> operands;
    for (size_t i = 0; i < some.size(); ++i) {
      operands[i] = from.at(some.begin + i, panel);
    }
    const PanelPass::Lines lines{out, some.size(), PanelPass::stride};
    simd::multiply_pairs({operands.data(), some.size()}, from.terms,
                         layout_.hidden_units * PanelPass::stride, length, lines);
    return lines;
  };
  const Block& block = blocks_[tile.block];
  const size_t columns = block.inputs.size();
  double* const sums = sums_.data() + block.offset + tile.deltas.begin * columns;
  const PanelPass::Lines deltas =
      form(block.deltas, tile.deltas, pairs + input_lines * PanelPass::stride);
  for (size_t first = tile.inputs.begin; first < tile.inputs.end; first += input_lines) {
    const PanelPass::Lines inputs =
        form(block.inputs, {first, std::min(tile.inputs.end, first + input_lines)}, pairs);
    simd::add_dot_products(deltas, inputs, length, {sums + first, deltas.count, columns});
  }
}

// Tiles go to whoever is free. That changes no bit, as each tile takes the panels in their order.
void ParameterGram::add_round(Team::Member& member) const {
  auto* const pairs = reinterpret_cast<double*>(pairs_[member.thread].data());
  for (size_t tile = member.take_number(); tile < tiles_.size(); tile = member.take_number()) {
    for (size_t other = 0; other < member.id.count && !member.should_stop(); ++other) {
      if (const double* panel = panel_of(other); panel[0] > 0) {
        add(tiles_[tile], panel, pairs);
      }
    }
  }
}

// In each round, every member publishes one panel of its own rows, and all then add those panels to
// the matrix.
void ParameterGram::compute(BatchRows& batch, const double* parameters) {
  team_.run([&](Team::Member& member) {
    const Range slice = share(sums_.span().size(), member.id, line_floats);
    std::fill_n(sums_.data() + slice.begin, slice.size(), 0.0);
    WorkerRows& rows = batch.of(member);
    for (size_t round = 0; round < batch.most_panels(); ++round) {
      panel_of(member.id.index)[0] = 0;
      if (round < rows.panels()) {
        rows.forward(round, parameters);
        publish(rows, panel_of(member.id.index));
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

// A unit's weights are consecutive columns, whose entries in any row share one pair of deltas.
void ParameterGram::fill(Range columns, double* strip) const {
  for (size_t column = columns.begin, count = 0; column < columns.end; column += count) {
    const Place first = place_of(spec_, column);
    count = std::clamp<size_t>(spec_.layers()[first.layer].inputs - first.input, 1,
                               columns.end - column);
    for (size_t lower = 0; lower <= first.layer; ++lower) {
      const Layer& layer = spec_.layers()[lower];
      const auto& [deltas, inputs, offset] = blocks_[triangle(first.layer) + lower];
      for (size_t unit = 0; unit < layer.outputs; ++unit) {
        const bool is_zero = deltas.shape == Pairs::Shape::diagonal && unit != first.unit;
        const double* sums =
            sums_.data() + offset + deltas.index_of(unit, first.unit) * inputs.size();
        for (size_t input = 0; input <= layer.inputs; ++input) {
          const size_t row = input < layer.inputs ? layer.weights_at + unit * layer.inputs + input
                                                  : layer.biases_at() + unit;
          double* const out = strip + row * simd::line_grain + (column - columns.begin);
          for (size_t j = 0; row < columns.end && j < count; ++j) {
            out[j] = is_zero ? 0 : sums[inputs.index_of(input, first.input + j)];
          }
        }
      }
    }
  }
}

}  // namespace mlptrain
