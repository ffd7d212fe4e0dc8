// The checks, on machines that are only described.

#include <cmath>

#include "doctor/compare.hpp"
#include "doctor/quick.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

using doctor::Facts;
using testing::IsEmpty;

Facts healthy() {
  return {.host = "a",
          .cpu = "Xeon",
          .unit = VectorUnit::avx512,
          .share = {.cores = 8, .ranks = 2, .host_cores = 16},
          .threads_per_core = 2,
          .quota = INFINITY,
          .launcher_cores = 16,
          .threads = {{"OMP_NUM_THREADS", "16"}},
          .blas = {{.name = "OpenBLAS", .kernel = "Haswell", .unit = VectorUnit::avx2}},
          .onednn_unit = VectorUnit::avx512,
          .shared_memory_bytes = 8e9,
          .speeds = {.peak = 100, .sustained = 95, .blas = 45, .onednn = 85}};
}

std::vector<std::string> lines_for(const std::vector<Facts>& ranks) {
  std::vector<doctor::RankReport> reports(ranks.size());
  std::ranges::transform(ranks, reports.begin(), doctor::report_of);
  std::vector<std::string> lines;
  for (const doctor::Finding& finding : doctor::compare(reports)) {
    lines.push_back(finding.line());
  }
  return lines;
}

TEST(Checks, EachFaultRaisesItsOwnWarningAndNoOther) {
  EXPECT_THAT(lines_for({healthy(), healthy()}), IsEmpty());
  const std::vector<std::pair<const char*, void (*)(Facts&)>> faults{
      {"debug build", [](Facts& f) { f.is_debug_build = true; }},
      {"--shm-size", [](Facts& f) { f.shared_memory_bytes = 64e6; }},
      {"/mnt/c/me is on a Windows drive", [](Facts& f) { f.windows_folder = "/mnt/c/me"; }},
      {"export OPENBLAS_CORETYPE=SkylakeX", [](Facts& f) { f.blas->unit = VectorUnit::sse; }},
      {"reach 5% of the FMA peak", [](Facts& f) { f.speeds.blas = 5; }},
      {"oneDNN is slow", [](Facts& f) { f.speeds.onednn = 5; }},
      {"little here", [](Facts& f) { f.onednn_unit = VectorUnit::avx; }},
      {"without threads", [](Facts& f) { f.blas->threading = "none"; }},
      {"export OMP_NUM_THREADS=8", [](Facts& f) { f.threads->value = "17"; }},
      {"slot:PE=32", [](Facts& f) { f.launcher_cores = 64; }},
      {"20 ranks on 16 cores", [](Facts& f) { f.share.ranks = 20, f.threads.reset(); }},
  };
  for (const auto& [words, spoil] : faults) {
    Facts facts = healthy();
    spoil(facts);
    EXPECT_THAT(lines_for({facts}), ElementsAre(HasSubstr(words)));
  }
}

TEST(Checks, NameTheNodesThatAreSlowOrUnlikeTheRest) {
  std::vector<Facts> ranks(6, healthy());
  ranks[0].host = ranks[1].host = "old";
  ranks[0].cpu = ranks[1].cpu = "Opteron";
  ranks[4].host = "busy";
  ranks[4].speeds.sustained = 38;
  ranks[5].is_debug_build = true;
  EXPECT_THAT(lines_for(ranks),
              ElementsAre(HasSubstr("for rank 5 on 'a', this is a debug build"),
                          HasSubstr("2 ranks on 'old', with Opteron in place of Xeon"),
                          AllOf(HasSubstr("rank 4 on 'busy' is slow"), HasSubstr("40%"))));
}

TEST(Checks, TheQuickOnesSeeAKernelForcedByTheEnvironment) {
  if (cpu_vector_unit() < VectorUnit::avx2) {
    GTEST_SKIP() << "It needs an x86-64 CPU with AVX2";
  }
  const auto print_warnings = [] {
    setenv("OPENBLAS_CORETYPE", "Prescott", 1);
    for (const std::string& line : doctor::quick_warnings(survey_site({}), {.blas = true})) {
      std::fputs(line.c_str(), stderr);
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(print_warnings(), testing::ExitedWithCode(0), "unset OPENBLAS_CORETYPE");
}

using Wsl = InScratchFolder;

TEST_F(Wsl, AWindowsDriveIsToldByItsMount) {
  fs::create_directories("proc/sys/kernel");
  write_file("proc/mounts", "/dev/sdc / ext4 rw 0 0\nC:\\134 /mnt/c 9p rw,aname=drvfs 0 0\n");
  write_file("proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard-WSL2\n");
  EXPECT_TRUE(doctor::is_on_windows_drive("/mnt/c/Users/me", "."));
  EXPECT_FALSE(doctor::is_on_windows_drive("/mnt/cache", "."));
  write_file("proc/sys/kernel/osrelease", "6.1.0-amd64\n");
  EXPECT_FALSE(doctor::is_on_windows_drive("/mnt/c/Users/me", "."));
}

}  // namespace
}  // namespace mlptrain::test
