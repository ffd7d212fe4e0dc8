// The real program, on this machine, with real faults put in through its environment.

#include <sched.h>

#include "base/machine.hpp"
#include "kernels/vector_unit.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

const fs::path reference_blas = REFERENCE_BLAS_FOLDER "/libblas.so.3";

// `prefix` is settings for env(1), and perhaps a program to run the doctor through.
nlohmann::json doctor_under(Words prefix) {
  prefix.insert(prefix.begin(), {"-u", "OMP_NUM_THREADS", "-u", "OPENBLAS_NUM_THREADS", "-u",
                                 "MKL_NUM_THREADS", "ASAN_OPTIONS=verify_asan_link_order=0"});
  prefix.insert(prefix.end(), {program_path(), "doctor", "--json"});
  const Exit exit = Process(prefix, 1, "env").wait();
  EXPECT_EQ(exit.code, 0) << exit.err;
  return nlohmann::json::parse(exit.out);
}

// Less those that the host or the build deserves without `prefix`. Where a test can see the cause
// for itself, the warning is excused only if that cause is there.
Words warnings_under(const Words& prefix) {
  const nlohmann::json report = doctor_under(prefix);
  const auto injects = [&](const std::string& name) {
    return std::ranges::any_of(prefix,
                               [&](const std::string& word) { return word.starts_with(name); });
  };
  const auto is_slow = [&](const char* library) {
    return report.at(library).at("gflops") < 0.25 * report.at("peak_gflops").get<double>();
  };
  const std::string cap = environment("ONEDNN_MAX_CPU_ISA") + environment("DNNL_MAX_CPU_ISA");
  const bool has_poor_kernel =
      !environment("OPENBLAS_CORETYPE").empty() || report.at("blas").at("kernel") == "Prescott";
  const std::vector<std::pair<std::string, bool>> excuses{
      {"this is a debug build", true},
      {"/dev/shm has only", true},
      {"programs that link", true},
      {"is on a Windows drive", !environment("WSL_DISTRO_NAME").empty()},
      {"OpenBLAS runs its", has_poor_kernel && !injects("OPENBLAS_CORETYPE")},
      {"was built without threads", report.at("blas").at("threading") == "none"},
      {" is slow, from", is_slow("blas")},
      {"oneDNN is slow", is_slow("onednn")},
      {"instruction set is capped", !cap.empty() && !injects("ONEDNN_MAX_CPU_ISA")}};
  Words warnings = report.at("warnings");
  for (const auto& excuse : excuses) {
    std::erase_if(warnings, [&](const std::string& line) {
      return excuse.second && line.find(excuse.first) != std::string::npos;
    });
  }
  return warnings;
}

TEST(Doctor, RaisesNothingThatTheHostDoesNotDeserve) {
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
