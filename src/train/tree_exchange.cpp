#include "kernels/simd/arrays.hpp"
#include "train/exchange.hpp"
#include "train/sum_tree.hpp"

namespace mlptrain {
namespace {

class TreeExchange final : public Exchange, GradientSink {
 public:
  explicit TreeExchange(const ExchangeContext& context)
      : Exchange(context),
        context_(context),
        link_slice_(context.link_slice_of(context.everything())),
        range_(context.deployment.backend->longest_range()) {
    const Deployment& deployment = context.deployment;
    const WorkerId id = deployment.worker_in_node(context.thread);
    std::vector<Subtree> subtrees;
    for (size_t worker = 0, buffers = 0; worker < id.count; ++worker) {
      const FoldPlan plan(deployment.tiles_of(worker));
      for (size_t i = 0; i < plan.subtrees.size(); ++i) {
        subtrees.push_back({plan.subtrees[i], buffers + i});
      }
      if (worker == id.index) {
        folds_ = plan.folds;
        first_buffer_ = buffers;
      }
      buffers += plan.buffers;
    }

    const size_t tiles = divide_up(deployment.recipe.order.batch_size, deployment.recipe.tile_rows);
    const std::vector<size_t>& ends = context.node_ends;
    moves_ = plan_moves(subtrees, tiles, [&](size_t tile) -> size_t {
      return std::upper_bound(ends.begin(), ends.end(), owner_of(tile, tiles, ends.back())) -
             ends.begin();
    });
    if (deployment.topology.nodes > 1) {
      received_.resize(link_slice_.size());
    }
  }

  void collect(Pass& pass, const Step&) override {
    fold_ = folds_[next_tile_++];
    fold_.slot += first_buffer_;
    pass.gradient(*this);
  }

  void update(const Step& step) override {
    next_tile_ = 0;
    barrier();
    const Topology& topology = context_.deployment.topology;
    if (topology.nodes == 1) {
      updater().apply(step,
                      [&](Range range, std::span<float> room) { return add_on_node(range, room); });
    } else {
      if (link_slice_.size() > 0) {
        wait_for([&] { add_across_nodes(topology.across); });
      }
      barrier();
      updater().apply(step,
                      [&](Range range, std::span<float>) { return context_.gradient(0, range); });
    }
    barrier();
  }

 private:
  float* open(Range range) override {
    return fold_.merges == 0 ? context_.gradient(fold_.slot, range).data() : range_.data();
  }
  void expect(Range range, PrefetchQueue& queue) const override {
    for (size_t i = 0; i < std::max<size_t>(1, fold_.merges); ++i) {
      queue.add(context_.gradient(fold_.slot + i, range));
    }
  }
  void close(Range range) override {
    const std::span sum = range_.span().first(range.size());
    for (size_t i = fold_.merges; i-- > 0;) {
      const std::span earlier = context_.gradient(fold_.slot + i, range);
      simd::add(earlier.data(), sum.data(), i == 0 ? earlier : sum);
    }
  }

  // The last sum goes to `room`. Writing it back would take the lines from the core that owns them.
  [[nodiscard]] std::span<float> add_on_node(Range range, std::span<float> room) const {
    for (const TreeMove& move : moves_) {
      const std::span sum = context_.gradient(move.buffer, range);
      simd::add(sum.data(), context_.gradient(move.other, range).data(),
                &move == &moves_.back() ? room : sum);
    }
    return moves_.empty() ? context_.gradient(0, range) : room;
  }

  void add_across_nodes(const Communicator& across) const {
    for (const TreeMove& move : moves_) {
      const std::span sum = context_.gradient(move.buffer, link_slice_);
      if (move.kind == TreeMove::add) {
        simd::add(sum.data(), context_.gradient(move.other, link_slice_).data(), sum);
      } else if (move.kind == TreeMove::receive) {
        across.receive_bytes(std::as_writable_bytes(received_.span()), move.other);
        simd::add(sum.data(), received_.data(), sum);
      } else {
        across.send_bytes(std::as_bytes(sum), move.other);
      }
    }
    across.broadcast_bytes(std::as_writable_bytes(context_.gradient(0, link_slice_)));
  }

  ExchangeContext context_;
  Range link_slice_;
  Buffer range_;
  Buffer received_;
  std::vector<FoldPlan::Fold> folds_;
  std::vector<TreeMove> moves_;
  size_t first_buffer_ = 0;
  size_t next_tile_ = 0;
  FoldPlan::Fold fold_{};
};

}  // namespace

std::unique_ptr<Exchange> make_tree_exchange(const ExchangeContext& context) {
  return std::make_unique<TreeExchange>(context);
}

}  // namespace mlptrain
