#include "model/ramps.hpp"

namespace mlptrain {
namespace {

std::vector<double> bin_edges(const Table& table, size_t rows, size_t column, size_t bins) {
  constexpr size_t most_sorted = 100'000;
  std::vector<float> values(std::min(rows, most_sorted));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = table.view().row(share(rows, {i, values.size()}).begin)[column];
  }
  std::ranges::sort(values);
  std::vector<double> edges;
  for (size_t edge = 0; edge <= bins; ++edge) {
    edges.push_back(
        table.storage().restore(column, values[(edge * (values.size() - 1) + bins / 2) / bins]));
  }
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace

std::vector<Ramp> fit_ramps(const Table& table, size_t rows, const Variables& inputs, size_t bins) {
  std::vector<Ramp> ramps;
  size_t first = 0;
  for (const Variable& input : inputs) {
    for (size_t column = first; input.categories.empty() && column < first + input.width;
         ++column) {
      const std::vector<double> edges = bin_edges(table, rows, column, bins);
      for (size_t i = 1; edges.size() > 2 && i < edges.size(); ++i) {
        const double width = (edges[i] - edges[i - 1]) / 2;
        ramps.push_back({column, edges[i - 1] + width, width});
      }
    }
    first += input.encoded_width();
  }
  return ramps;
}

}  // namespace mlptrain
