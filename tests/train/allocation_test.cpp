// Counts every allocation in the process, by standing in for the C library's allocator.

#include <atomic>

#include "support/files.hpp"
#include "support/networks.hpp"

namespace {

std::atomic<std::size_t> allocations = 0;
thread_local bool inside_onednn = false;

void count() {
  allocations += inside_onednn ? 0 : 1;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*)
extern "C" {

void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
int __real_dnnl_primitive_execute(const void*, void*, int, const void*);

void* malloc(std::size_t size) noexcept {
  count();
  return __libc_malloc(size);
}

void* calloc(std::size_t items, std::size_t size) noexcept {
  count();
  return __libc_calloc(items, size);
}

void* realloc(void* memory, std::size_t size) noexcept {
  count();
  return __libc_realloc(memory, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  count();
  return __libc_memalign(alignment, size);
}

int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = aligned_alloc(alignment, size);
  return *memory == nullptr ? ENOMEM : 0;
}

// oneDNN builds a small map of arguments inside every call, which no caller can prevent.
int __wrap_dnnl_primitive_execute(const void* primitive, void* stream, int count,
                                  const void* arguments) {
  inside_onednn = true;
  const int status = __real_dnnl_primitive_execute(primitive, stream, count, arguments);
  inside_onednn = false;
  return status;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)

namespace mlptrain::test {
namespace {

void expect_no_allocation(const Problem& problem) {
  for (const BackendKind kind : {BackendKind::onednn, BackendKind::fused, BackendKind::reference}) {
    if (kind == BackendKind::onednn && problem.optimizer->is_full_batch()) {
      continue;  // The new parameters are packed in each step, which oneDNN does with a primitive.
    }
    for (const size_t threads : {1, 2}) {
      const size_t at_start = allocations;
      const Deployment deployment = problem.deployed({kind, threads}, 150);
      Trainer trainer(deployment, {problem.table});
      trainer.restore({.parameters = problem.network.parameters});
      const size_t before = allocations;
      trainer.advance({0, 10});  // over three epochs, with short batches
      const size_t after = allocations;
      EXPECT_GT(before, at_start) << "the allocator is not being watched";
      EXPECT_EQ(after, before) << deployment.backend->name() << " on " << threads << " threads";
    }
  }
}

TEST(Step, AllocatesNothing) {
  Problem problem(NetworkSpec({9, 100, 70, 5}), Loss::cross_entropy, 333, 1);
  expect_no_allocation(problem);
  problem.optimizer = &lamb_optimizer;
  problem.tile_rows = 20;
  expect_no_allocation(problem);
  problem.optimizer = &soap_optimizer;
  problem.ema_decay = 0.9;
  expect_no_allocation(problem);
}

TEST(Step, OnAllRowsAllocatesNothing) {
  for (const size_t width : {5, 30}) {  // The second has more parameters than residuals.
    Problem problem(NetworkSpec({9, width, 2}, Activation::tanh), Loss::mse, 150, 1);
    for (const OptimizerType* type : {&lm_optimizer, &lbfgs_optimizer}) {
      problem.optimizer = type;
      expect_no_allocation(problem);
    }
  }
}

}  // namespace
}  // namespace mlptrain::test
