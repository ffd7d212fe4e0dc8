#include <cfloat>
#include <cmath>
#include <numeric>

#include "base/buffer.hpp"
#include "base/machine.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "nn/spec.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

TEST(Share, CoversEverythingOnceAndEvenly) {
  for (size_t total = 0; total < 70; ++total) {
    for (size_t count = 1; count < 12; ++count) {
      for (const size_t grain : {1, 16}) {
        size_t next = 0;
        for (size_t index = 0; index < count; ++index) {
          const Range part = share(total, {index, count}, grain);
          ASSERT_EQ(part.begin, next);
          ASSERT_LE(part.size(), divide_up(divide_up(total, grain), count) * grain);
          next = part.end;
        }
        ASSERT_EQ(next, total);
      }
    }
  }
}

TEST(NetworkSpec, CountsParametersAndOperations) {
  const NetworkSpec net5({8, 64, 64, 64, 64, 1});
  EXPECT_EQ(net5.parameter_count(), 13'121);
  EXPECT_EQ(net5.flops_per_row(), 2 * (2 * 512 + 3 * 3 * 4096 + 3 * 64));
}

TEST(Buffer, KeepsItsValuesAndZeroesTheRestAtAnySize) {
  Buffer buffer(100);
  std::iota(buffer.data(), buffer.data() + 100, 1.0F);
  for (const size_t size : {1000, 300'000, 3'000'000, 280'000, 400'000, 200}) {
    buffer.resize(size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64, 0);
    EXPECT_EQ(std::accumulate(buffer.data(), buffer.data() + size + line_floats, 0.0), 5050);
  }
  buffer.resize(400'000);
  buffer.data()[399'999] = 1;
  buffer.resize(300'000);
  buffer.resize(400'000);
  EXPECT_EQ(buffer.data()[399'999], 0);
}

TEST(ThreadPool, FlushDenormalsOnlyWhileTheyWork) {
  volatile float smallest = FLT_MIN;
  std::vector<float> halves(3, 1);
  ThreadPool(3).run([&](size_t thread) { halves[thread] = smallest / 2; });
  EXPECT_THAT(halves, ElementsAre(0, 0, 0));
  EXPECT_GT(smallest / 2, 0);
}

TEST(ThreadPool, PassOnAnErrorAndStayUsable) {
  ThreadPool threads(2);
  const auto second_fails = [](size_t thread) {
    if (thread == 1) {
      throw std::length_error("");
    }
  };
  EXPECT_THROW(threads.run(second_fails), std::length_error);
  std::atomic<size_t> calls = 0;
  threads.run([&](size_t) { ++calls; });
  EXPECT_EQ(calls, 2);
}

TEST(Text, MakesUsersTextSafeForAMessage) {
  EXPECT_EQ(quote("a\x1B[31m\n"), "'a\\x1b[31m\\x0a'");
  EXPECT_LT(quote(std::string(1000, '\x80')).size(), 80);
  EXPECT_EQ(count_of(1'234'567, "class"), "1,234,567 classes");
  EXPECT_EQ(format_seconds(3700), "1 h 1 min");
  EXPECT_EQ(format_bytes(999.9e6), "1 GB");
}

using ControlGroups = InScratchFolder;

TEST_F(ControlGroups, Version2TakesTheTightestAncestor) {
  write_file("proc/self/cgroup", "0::/job/step\n");
  write_file("sys/fs/cgroup/job/cpu.max", "150000 100000\n");
  write_file("sys/fs/cgroup/job/memory.max", "max\n");
  write_file("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  write_file("sys/fs/cgroup/job/step/memory.max", "2000000\n");
  EXPECT_EQ(group_limits(".").cores, 1.5);
  EXPECT_EQ(group_limits(".").memory_bytes, 2e6);
}

TEST_F(ControlGroups, Version1HasAFolderForEachController) {
  write_file("proc/self/cgroup", "4:cpu,cpuacct:/job\n3:memory:/job\n");
  write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_TRUE(std::isinf(group_limits(".").cores));
  write_file("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "300000\n");
  write_file("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  write_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(group_limits(".").cores, 3);
  EXPECT_EQ(group_limits(".").memory_bytes, 4096);
}

}  // namespace
}  // namespace mlptrain::test
