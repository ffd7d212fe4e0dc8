// Every test here runs on all ranks at once. An end-to-end test launches this program.

#include <unistd.h>

#include <fstream>
#include <numeric>

#include "parallel/agreement.hpp"
#include "parallel/barrier.hpp"
#include "parallel/node_memory.hpp"
#include "parallel/pending_sums.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"
#include "support/optimizers.hpp"
#include "support/ranks.hpp"

namespace mlptrain::test {
namespace {

TEST(Agreement, ThrowsTheLowestRanksErrorEverywhere) {
  const std::string message = input_error([] {
    together(world, [] {
      if (world.rank() >= 2) {
        throw InputError("trouble " + std::to_string(world.rank()));
      }
    });
  });
  EXPECT_THAT(message, AllOf(HasSubstr("trouble 2"), HasSubstr("rank 2")));
  EXPECT_THROW(on_root(world, [] { throw std::bad_alloc(); }), AgreedError<RunError>);
}

TEST(NodeMemory, ShowsTheRootsValuesToAll) {
  constexpr size_t size = 5'000'000;
  Buffer contents(world.is_root() ? size : 0);
  std::iota(contents.data(), contents.data() + contents.size(), 0.0F);
  const NodeMemory memory(world, size, std::move(contents));
  EXPECT_EQ(std::accumulate(memory.data(), memory.data() + size, 0.0), size * (size - 1) / 2);
}

TEST(NodeMemory, IsFreedWhenTheRanksAgreeOnAnError) {
  const auto mapped_bytes = [] {
    double pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * static_cast<double>(getpagesize());
  };
  constexpr size_t floats = 2'000'000;
  const auto fail = [] {
    const Communicator node = world.split(0);
    const NodeMemory memory(node, floats);
    on_root(node, [] { throw InputError("trouble"); });
  };
  EXPECT_TRUE(catch_agreed(world, fail));
  const double before = mapped_bytes();
  for (int i = 0; i < 5; ++i) {
    EXPECT_TRUE(catch_agreed(world, fail));
  }
  EXPECT_LT(mapped_bytes() - before, floats * sizeof(float));
}

TEST(Barrier, LetsNoRankRunAhead) {
  const NodeMemory signals(world, Barrier::floats_for(world.size()));
  const NodeMemory rounds(world, world.size());
  const std::atomic<bool> never = false;
  Barrier barrier(signals.data(), {world.rank(), world.size()}, true, never);
  for (int round = 1; round <= 200; ++round) {
    rounds.data()[world.rank()] = static_cast<float>(round);
    barrier.wait();
    EXPECT_THAT(std::vector(rounds.span().begin(), rounds.span().end()), testing::Each(round));
    barrier.wait();
  }
}

// Groups of ranks stand in for hosts: all alone, in pairs and threes with some left over, and all
// together. Between groups, sums go through MPI as they would between real nodes.
TEST(Training, GivesOneRanksResultOnAnyGroupingIntoNodes) {
  const Problem problem(NetworkSpec({6, 40, 21, 2}), Loss::mse, 75, 5);
  for (const size_t batch : {3, 32}) {
    const auto expected = problem.trained(problem.deployed({BackendKind::reference, 1}, batch));
    for (const size_t per_node : {size_t{1}, size_t{2}, size_t{3}, world.size()}) {
      const Communicator host = world.split(world.rank() / per_node);
      for (const EngineOptions& engine : {EngineOptions{BackendKind::onednn, 1},
                                          {BackendKind::fused, 1},
                                          {BackendKind::fused, 2},
                                          {BackendKind::onednn, 2}}) {
        Deployment deployment = problem.deployed(engine, batch, world, host);
        deployment.crowded = true;
        EXPECT_EQ(deployment.topology.nodes, divide_up(world.size(), per_node));
        EXPECT_LT(largest_difference(problem.trained(deployment), expected), 1e-5)
            << batch << " rows, " << per_node << " ranks a node, " << deployment.backend->name();
      }
    }
  }
}

TEST(Training, GivesTheSameBitsInTilesOnAnyNodes) {
  Problem problem(NetworkSpec({6, 40, 21, 2}), Loss::mse, 75, 5);
  for (const size_t tile_rows : {3, 16}) {
    problem.tile_rows = tile_rows;
    problem.optimizer = tile_rows == 3 ? &lamb_optimizer : &adam_optimizer;
    for (const BackendKind kind : {BackendKind::fused, BackendKind::onednn}) {
      const auto expected = problem.trained(problem.deployed({kind, 1}, 40), 10);
      // Nodes of consecutive ranks, and of ranks dealt out in turn.
      for (const size_t node :
           {world.rank(), world.rank() / 2, world.rank() % 2, world.rank() % 3, size_t{0}}) {
        Deployment deployment =
            problem.deployed({kind, 1 + tile_rows % 2}, 40, world, world.split(node));
        deployment.crowded = true;
        EXPECT_EQ(problem.trained(deployment, 10), expected) << "tiles of " << tile_rows;
      }
    }
  }
}

TEST(Training, GivesOneRanksResultWhenSumsOverlapTheGradient) {
  Problem problem(NetworkSpec({6, 90, 70, 2}), Loss::mse, 75, 5);
  problem.optimizer = &lamb_optimizer;
  const auto expected = problem.trained(problem.deployed({BackendKind::reference, 1}, 32), 10);
  for (const BackendKind kind : {BackendKind::fused, BackendKind::onednn}) {
    for (const size_t per_node : {1, 3}) {
      Deployment deployment =
          problem.deployed({kind, 1}, 32, world, world.split(world.rank() / per_node));
      deployment.crowded = deployment.overlapped = true;
      deployment.pooled = false;
      EXPECT_LT(largest_difference(problem.trained(deployment, 10), expected), 1e-5);
    }
  }
}

TEST(Training, GivesOneRanksResultWhenANodeSumsInLevels) {
  Problem problem(NetworkSpec({6, 91, 70, 3}, Activation::silu), Loss::mse, 75, 5);
  problem.optimizer = &lamb_optimizer;
  const auto expected = problem.trained(problem.deployed({BackendKind::reference, 1}, 32), 6);
  for (const BackendKind kind : {BackendKind::fused, BackendKind::onednn}) {
    for (const size_t per_node : {size_t{3}, world.size()}) {
      Deployment deployment =
          problem.deployed({kind, 3}, 32, world, world.split(world.rank() / per_node));
      deployment.crowded = deployment.staged = true;
      deployment.overlapped = deployment.topology.nodes > 1 && kind == BackendKind::fused;
      deployment.pooled = false;
      std::vector<size_t> domains(deployment.worker_in_node(0).count);
      domains[1] = domains.back() = 5;
      deployment.domains = {domains, false};
      EXPECT_LT(largest_difference(problem.trained(deployment, 6), expected), 1e-5);
    }
  }
}

TEST(PendingSums, GiveEveryRankTheTotalOnAnyNumberOfRanks) {
  for (size_t size = 1; size <= world.size(); ++size) {
    const Communicator ranks = world.split(world.rank() / size);
    PendingSums pending(ranks, 3, 1000);
    std::vector<float> values(1003);
    std::iota(values.begin(), values.end(), static_cast<float>(ranks.rank()));
    for (const Range part : {Range{0, 1}, Range{1, 1001}, Range{1001, 1003}}) {
      pending.start(std::span(values).subspan(part.begin, part.size()));
    }
    pending.finish();
    for (size_t i = 0; i < values.size(); ++i) {
      EXPECT_EQ(2 * values[i], ranks.size() * (2 * i + ranks.size() - 1));
    }
  }
}

TEST(Training, GivesOneRanksResultWithEachKindOfOptimizer) {
  Problem problem(NetworkSpec({4, 9, 2}, Activation::tanh), Loss::mse, 75, 5);
  for (const OptimizerType* type : {&row_normalised_optimizer, &lbfgs_optimizer, &lm_optimizer}) {
    problem.optimizer = type;
    const auto expected = problem.trained(problem.deployed({BackendKind::reference, 1}, 75), 5);
    Deployment deployment =
        problem.deployed({BackendKind::fused, 2}, 75, world, world.split(world.rank() / 2));
    deployment.crowded = true;
    EXPECT_LT(largest_difference(problem.trained(deployment, 5), expected), 1e-5) << type->name;
  }
}

TEST(Replicas, NoticeTheSlightestDifference) {
  const Problem problem(NetworkSpec({3, 5, 1}), Loss::mse, 20, 1);
  for (const bool faulty : {false, true}) {
    Deployment deployment = problem.deployed({BackendKind::fused, 1}, 10, world);
    deployment.recipe.optimizer.learning_rate *=
        faulty && world.rank() == world.size() - 1 ? 1.001 : 1;
    Trainer trainer(deployment, {problem.table});
    trainer.restore({.parameters = problem.network.parameters});
    trainer.advance({0, 1});
    EXPECT_EQ(trainer.replicas_agree(), !faulty);
  }
}

TEST(Validation, CountsEachRowOnce) {
  const Problem problem(NetworkSpec({4, 10, 3}), Loss::cross_entropy, 601, 6);
  const auto score = [&](const Communicator& ranks, size_t threads, size_t rows) {
    const Deployment deployment = problem.deployed({BackendKind::onednn, threads}, 8, ranks, ranks);
    Trainer trainer(deployment, {problem.table});
    trainer.restore({.parameters = problem.network.parameters});
    return trainer.validate(problem.table.slice(share(rows, deployment.topology.id()))).score();
  };
  for (const size_t rows : {2, 601}) {
    const Score shared = score(world, 2, rows);
    EXPECT_EQ(shared.rows, rows);
    EXPECT_NEAR(shared.metrics[0].value, score({}, 1, rows).metrics[0].value, 1e-6);
  }
}

TEST(Topology, RanksNeverClaimMoreCoresThanTheHostHas) {
  const HostShare share = share_host(world, world.split_by_node());
  EXPECT_EQ(share.ranks, world.size());
  EXPECT_LE(share.cores * share.ranks,
            std::max<double>(share.host_cores, static_cast<double>(share.ranks)));
}

}  // namespace
}  // namespace mlptrain::test
