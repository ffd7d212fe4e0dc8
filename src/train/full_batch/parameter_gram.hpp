#pragma once

#include "train/full_batch/gram.hpp"

namespace mlptrain {

/// J'J, for the Jacobian J of all residuals by the parameters. A node holds one copy.
///
/// The derivative by the weight from input p to unit i is delta[i] * input[p]. So the entry for
/// that weight and another, from q to j, is the sum over rows of
///
///     (the sum over outputs of delta[i] * delta[j]) * (input[p] * input[q])
///
/// For each pair of layers, that is a product of a matrix of pairs of deltas with one of pairs of
/// inputs. Its cost does not grow with the outputs, and within a layer both kinds of pair are
/// symmetric, which halves the triangle again. No row of J is ever formed.
class ParameterGram final : public Gram {
 public:
  /// Collective over the node. The team must outlive this.
  ParameterGram(const NetworkSpec& spec, Team& team);
  /// The entries that are stored. Each takes one multiply-add for each row.
  static double entries(const NetworkSpec& spec);
  static double doubles_per_worker(const NetworkSpec& spec);

  void compute(BatchRows& batch, const double* parameters) override;
  void fill(Range columns, double* strip) const override;

 private:
  // Pairs of lines in a published panel, in a fixed order.
  struct Pairs {
    enum class Shape { rectangle, triangle, diagonal };

    Shape shape;
    Range first;
    Range second;
    size_t terms = 1;  // one for each output, or else only one that is not zero
    size_t skew = 0;   // For each step along `second`, `first` moves on by this many lines.

    [[nodiscard]] size_t size() const;
    [[nodiscard]] size_t index_of(size_t i, size_t j) const;
    [[nodiscard]] simd::LinePair at(size_t index, const double* panel) const;
  };
  // The entries for one pair of layers, `[pair of deltas][pair of inputs]`.
  struct Block {
    Pairs deltas;
    Pairs inputs;
    size_t offset;
  };
  // A part of a block, to which one worker at a time adds.
  struct Tile {
    size_t block;
    Range deltas;
    Range inputs;
  };
  // Where a panel's lines lie when a worker publishes them: its length, each layer's inputs, the
  // roots of the weights, and for each output the deltas of all hidden layers.
  struct PanelLayout {
    explicit PanelLayout(const NetworkSpec& spec);

    std::vector<Range> inputs;
    std::vector<Range> deltas;  // For the first output. The last layer's are the roots.
    size_t hidden_units = 0;
    size_t lines = 0;
  };

  static Block block_of(const PanelLayout& layout, size_t lower, size_t upper);
  void cut_into_tiles();
  [[nodiscard]] double* panel_of(size_t member) const;
  void publish(WorkerRows& rows, double* panel) const;
  void add(const Tile& tile, const double* panel, double* pairs) const;
  void add_round(Team::Member& member) const;

  const NetworkSpec& spec_;
  Team& team_;
  PanelLayout layout_;
  SharedDoubles sums_;
  SharedDoubles panels_;       // one for each member
  std::vector<Block> blocks_;  // [upper layer][lower layer], as a triangle
  std::vector<Tile> tiles_;
  std::vector<Buffer> pairs_;  // for each thread
};

}  // namespace mlptrain
