// The real program, on this machine, with real faults put in through its environment.

#include <sched.h>

#include "kernels/vector_unit.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

const fs::path reference_blas = REFERENCE_BLAS_FOLDER "/libblas.so.3";

// `prefix` is settings for env(1), and perhaps a program to run the doctor through.
nlohmann::json doctor_under(Words prefix) {
  prefix.insert(prefix.begin(), {"-u", "OMP_NUM_THREADS", "ASAN_OPTIONS=verify_asan_link_order=0"});
  prefix.insert(prefix.end(), {program_path(), "doctor", "--json"});
  const Exit exit = Process(prefix, 1, "env").wait();
  EXPECT_EQ(exit.code, 0) << exit.err;
  return nlohmann::json::parse(exit.out);
}

// Less those that the tests' own build or system may deserve.
Words warnings_under(const Words& prefix) {
  Words warnings = doctor_under(prefix).at("warnings");
  std::erase_if(warnings, [](const std::string& line) {
    return line.starts_with("this is a debug build") || line.starts_with("/dev/shm") ||
           line.starts_with("programs that link");
  });
  return warnings;
}

TEST(Doctor, RaisesNothingOnAHealthyMachine) {
  EXPECT_THAT(warnings_under({}), testing::IsEmpty());
}

TEST(Doctor, NamesTheReferenceBlas) {
  if (!fs::exists(reference_blas)) {
    GTEST_SKIP() << "It needs Debian's libblas3";
  }
  EXPECT_THAT(warnings_under({"LD_PRELOAD=" + reference_blas.string()}),
              ElementsAre(HasSubstr("the reference BLAS is loaded, from " REFERENCE_BLAS_FOLDER)));
  EXPECT_THAT(doctor_under({"LD_LIBRARY_PATH=" REFERENCE_BLAS_FOLDER}).at("warnings").get<Words>(),
              testing::Contains(HasSubstr("the reference BLAS from " REFERENCE_BLAS_FOLDER)));
}

TEST(Doctor, NamesAGenericKernelAndACappedInstructionSet) {
  if (cpu_vector_unit() < VectorUnit::avx2) {
    GTEST_SKIP() << "It needs an x86-64 CPU with AVX2";
  }
  EXPECT_THAT(
      warnings_under({"OPENBLAS_CORETYPE=Prescott", "ONEDNN_MAX_CPU_ISA=SSE41"}),
      ElementsAre(HasSubstr("unset OPENBLAS_CORETYPE"), HasSubstr("unset ONEDNN_MAX_CPU_ISA")));
}

TEST(Doctor, NamesEightThreadsOnOneCore) {
  EXPECT_THAT(
      warnings_under({"OMP_NUM_THREADS=8", "taskset", "-c", std::to_string(sched_getcpu())}),
      ElementsAre(HasSubstr("OMP_NUM_THREADS=8 asks for 8 threads on 1 core")));
}

TEST(Doctor, GivesOptionsThatPlanAccepts) {
  const std::string out = succeed({"doctor"}, 2).out;
  std::istringstream line(out.substr(out.find("--latency")));
  Words words{"plan", source_path("configs/net5.toml"), "--json", "", "", "", ""};
  line >> words[3] >> words[4] >> words[5] >> words[6];
  const nlohmann::json assumed = nlohmann::json::parse(succeed(words).out).at("assumed");
  EXPECT_DOUBLE_EQ(assumed["latency_seconds"], std::stod(words[4]) * 1e-6);
  EXPECT_DOUBLE_EQ(assumed["bytes_per_second"], std::stod(words[6]) * 1e9 / 8);
}

}  // namespace
}  // namespace mlptrain::test
