#include "train/full_batch/parameter_gram.hpp"

#include <array>
#include <cmath>

namespace mlptrain {
namespace {

// A tile's pairs of deltas fill under half of a 512 KB second-level cache, and the pairs of inputs
// that meet them half of the first-level cache.
constexpr size_t tile_lines = 96;
constexpr size_t input_lines = 8;
// Forming a line of pairs takes about as long as this many dot products of lines.
constexpr double forming_cost = 4;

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
      workers_(team.threads()) {
  for (size_t upper = 0, offset = 0; upper < spec.layers().size(); ++upper) {
    for (size_t lower = 0; lower <= upper; ++lower) {
      Block& block = blocks_.emplace_back(block_of(layout_, lower, upper));
      block.offset = std::exchange(offset, offset + block.deltas.size() * block.inputs.size());
    }
  }
  team.run([&](const Team::Member& member) {
    workers_[member.thread] = {tiles_of(member.id),
                               Buffer(2 * (tile_lines + input_lines) * PanelPass::stride)};
  });
}

// The lines of all blocks are laid end to end by their cost, and each worker takes an equal
// stretch.
std::vector<ParameterGram::Tile> ParameterGram::tiles_of(WorkerId worker) const {
  const auto line_cost = [](const Block& block) {
    const auto sharing = static_cast<double>(std::min(tile_lines, block.deltas.size()));
    return static_cast<double>(block.inputs.size()) * (1 + forming_cost / sharing) +
           forming_cost * static_cast<double>(block.deltas.terms);
  };
  double total = 0;
  for (const Block& block : blocks_) {
    total += line_cost(block) * static_cast<double>(block.deltas.size());
  }
  std::vector<Tile> tiles;
  double before = 0;
  for (size_t index = 0; index < blocks_.size(); ++index) {
    const auto lines = static_cast<double>(blocks_[index].deltas.size());
    const auto boundary = [&](size_t owner) {
      const double cost = total * static_cast<double>(owner) / static_cast<double>(worker.count);
      const double line = std::round((cost - before) / line_cost(blocks_[index]));
      return static_cast<size_t>(std::clamp(line, 0.0, lines));
    };
    const Range own{boundary(worker.index), boundary(worker.index + 1)};
    const size_t count = divide_up(own.size(), tile_lines);
    for (size_t tile = 0; tile < count; ++tile) {
      tiles.push_back({index, share(own, {tile, count}, 3)});
    }
    before += line_cost(blocks_[index]) * lines;
  }
  return tiles;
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
  for (size_t first = 0; first < columns; first += input_lines) {
    const PanelPass::Lines inputs =
        form(block.inputs, {first, std::min(columns, first + input_lines)}, pairs);
    simd::add_dot_products(deltas, inputs, length, {sums + first, deltas.count, columns});
  }
}

// In each round, every member publishes one panel of its own rows, and then adds the panels of all
// to its own part of the matrix.
void ParameterGram::compute(BatchRows& batch, const double* parameters) {
  team_.run([&](Team::Member& member) {
    WorkerRows& rows = batch.of(member);
    const Worker& worker = workers_[member.thread];
    for (const Tile& tile : worker.tiles) {
      const size_t columns = blocks_[tile.block].inputs.size();
      std::fill_n(sums_.data() + blocks_[tile.block].offset + tile.deltas.begin * columns,
                  tile.deltas.size() * columns, 0.0);
    }
    for (size_t round = 0, published = 1; published > 0; ++round) {
      panel_of(member.id.index)[0] = 0;
      if (round < rows.panels()) {
        rows.forward(round, parameters);
        publish(rows, panel_of(member.id.index));
      }
      member.meet();
      published = 0;
      for (size_t other = 0; other < member.id.count; ++other) {
        if (const double* panel = panel_of(other); panel[0] > 0) {
          ++published;
          for (size_t i = 0; i < worker.tiles.size() && !member.should_stop(); ++i) {
            add(worker.tiles[i], panel, reinterpret_cast<double*>(worker.pairs.data()));
          }
        }
      }
      published = member.meet() ? published : 0;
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
