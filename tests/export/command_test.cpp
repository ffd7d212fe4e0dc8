#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "formats/model_file.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class ExportCommand : public InScratchFolder {
 protected:
  void SetUp() override {
    if (run_script("command -v gcc && command -v gfortran && command -v octave-cli").code != 0) {
      GTEST_SKIP() << "install the packages gcc, gfortran and octave";
    }
  }

  static Exit run_script(const std::string& script) {
    return Process({"-ec", script}, 1, "sh").wait();
  }

  // Its label and column names have line ends, and bytes that are not UTF-8.
  static Model odd_model() {
    return {
        .network = {NetworkSpec({1, 2}), {1, 1e-42F, 0, 0}},
        .loss = Loss::cross_entropy,
        .schema = {{{"a\nb\r\xFF\u202E\\"}}, {{"t"}}, true, {"x\ny\xE9", std::string(300, '\'')}},
        .input_scaling = {{0}, {1}},
        .target_scaling = {{0}, {1}}};
  }

  static std::string message_for(const std::string& file) {
    return mlptrain({"export", "model.h5", "-o", file}).err;
  }
};

TEST_F(ExportCommand, OddNamesGiveCodeThatCompiles) {
  write_file("model.h5", encode_model(odd_model()));
  const std::string long_name(80, 'n');
  const std::vector<Words> names{// The file, and its function in C and in Fortran.
                                 {"model", "model", "model"},
                                 {"5 layers-é.v2", "net_5_layers_v2", "net_5_layers_v2"},
                                 {"gamma", "gamma_net", "gamma"},
                                 {"exp", "exp_net", "exp_net"},
                                 {"main", "main_net", "main"},
                                 {"Forward", "Forward", "Forward_net"},
                                 {long_name, long_name.substr(0, 50), long_name.substr(0, 50)}};
  for (const Words& name : names) {
    EXPECT_THAT(message_for(name[0] + ".c"), HasSubstr("function " + name[1] + '\n'));
    EXPECT_THAT(message_for(name[0] + ".f90"), HasSubstr("function " + name[2] + '\n'));
  }
  succeed({"export", "model.h5", "-o", "model.m"});
  const Exit exit = run_script(R"(
      gcc -fsyntax-only -Wall -Wextra -Werror ./*.c
      gfortran -fsyntax-only -std=f2008 -Wall -Wextra -Werror ./*.f90
      octave-cli -q -f -H --eval 'printf("%.4f %s", model(1)(1), model().classes{1})')");
  EXPECT_EQ(exit.code, 0) << exit.err;
  EXPECT_EQ(exit.out, "0.7311 x\nyé");
}

TEST_F(ExportCommand, TheTemplatesGiveWayToANameThatWasOnceFree) {
  write_file("model.h5", encode_model(odd_model()));
  for (const std::string name : {"submodel", "submodels", "finish", "blocks", "width_of", "t",
                                 "data", "not", "or", "h", "elif", "vector", "prefer"}) {
    for (const char* suffix : {".c", ".f90", ".m"}) {
      EXPECT_THAT(message_for(name + suffix), HasSubstr("function " + name + '\n'));
    }
  }
  succeed({"export", "model.h5", "-o", "mean_of_members.m"});
  const Exit exit = run_script(R"(
      gcc -fsyntax-only -Wall -Wextra -Werror ./*.c
      gfortran -fsyntax-only -std=f2008 -Wall -Wextra -Werror ./*.f90
      octave-cli -q -f -H --eval 'printf("%.4f %.4f", mean_of_members(1)(1), submodels(1)(1))')");
  EXPECT_EQ(exit.code, 0) << exit.err;
  EXPECT_EQ(exit.out, "0.7311 0.7311");
}

TEST_F(ExportCommand, AnInputWithoutALogarithmGivesNaNEvenWhereGapsAreFilled) {
  Model model{
      .network = {NetworkSpec({1, 1}), {2, 0}},
      .schema = {{{"x", 1, {}, {{{Transform::log}}}}}, {{"y", 1, {}, {{{Transform::log}}}}}},
      .input_scaling = {{0}, {1}},
      .target_scaling = {{0}, {1}},
      .missing = Missing::mean};
  model.input_statistics = {{std::log(5)}, {0}, {9}};
  write_file("model.h5", encode_model(model));
  EXPECT_THAT(message_for("log.f90"), HasSubstr("function log_net\n"));
  succeed({"export", "model.h5", "-o", "net.c"});
  succeed({"export", "model.h5", "-o", "net.m"});
  write_file("main.c", R"(#include <stdio.h>
      #include "net.c"
      int main(void) {
        double x[] = {3, NAN, 0, -1}, y[4], one;
        net_batch(x, 4, y);
        for (int i = 0; i < 4; ++i) {
          net(x + i, &one, NULL);
          printf("%g %g ", fabs(one), fabs(y[i]));
        }
      })");
  write_file("main.f90", R"(use log_net_module
      use ieee_arithmetic
      real(8) :: x(1, 3) = reshape([3, 0, -1], [1, 3]), y(1, 3), one(1)
      call log_net_batch(x, y)
      call log_net(x(:, 3), one)
      print '(i0, 3l2)', nint(y(1, 1)), ieee_is_nan([y(1, 2:), one])
      end)");
  const Exit exit = run_script(R"(
      gcc main.c -lm -o c && ./c
      gfortran log.f90 main.f90 -o f && ./f
      octave-cli -q -f -H --eval 'printf("%g ", net([3; NaN; 0; -1]))')");
  EXPECT_EQ(exit.out, "9 9 25 25 nan nan nan nan 9 T T T\n9 25 NaN NaN ") << exit.err;
}

TEST_F(ExportCommand, ATinyNetworkCompilesWithoutWarningsWhenFullyOptimised) {
  Model model = odd_model();
  model.network = {NetworkSpec({1, 1, 2}), {1, 2, 3, 4, 5, 6}};
  write_file("model.h5", encode_model(model));
  succeed({"export", "model.h5", "-o", "net.c"});
  succeed({"export", "model.h5", "-o", "net.f90"});
  const Exit exit = run_script(R"(
      gcc -c -O3 -Wall -Wextra -Werror net.c
      g++ -fsyntax-only net.c
      gfortran -c -O3 -Wall -Wextra -Werror net.f90)");
  EXPECT_EQ(exit.code, 0) << exit.err;
}

TEST_F(ExportCommand, WhatCannotWorkIsRefusedWithARemedy) {
  Model model = odd_model();
  write_file("model.h5", encode_model(model));
  EXPECT_THAT(message_for("my net.m"), HasSubstr("Name the file my_net.m."));
  EXPECT_THAT(message_for("size.m"), HasSubstr("Name the file size_net.m."));
  EXPECT_THAT(message_for("net.py"), HasSubstr("End the name in .m, .mat, .c, .f90 or .onnx."));
  EXPECT_THAT(message_for("model.h5"), HasSubstr("would replace this input"));
  model.network.parameters[0] = NAN;
  write_file("model.h5", encode_model(model));
  EXPECT_THAT(message_for("net.c"), HasSubstr("NaN"));
  EXPECT_THAT(names_in("."), ElementsAre("model.h5"));
}

TEST_F(ExportCommand, TheFortranSolverFindsTheRadiusOfTheRealBorehole) {
  succeed(
      training(source_path("configs/net5.toml"), "run", {"train.steps=4000", "data.rows=10000"}));
  succeed({"export", "run/model.h5", "-o", "net5.f90"});
  const Exit exit = run_script(
      fmt::format("gfortran -std=f2008 -Wall -Wextra -Werror net5.f90 '{}' -o solver; ./solver",
                  source_path("examples/fortran/solver.f90").string()));
  ASSERT_EQ(exit.code, 0) << exit.err;
  const Words iterations = lines_of(exit.out);
  EXPECT_LE(iterations.size(), 7);  // With a wrong derivative it would creep.

  const double radius = std::stod(iterations.back().substr(6));
  const double logarithm = std::log(25'000 / radius);
  const double resistance = 1 + 2 * 1400 * 90'000 / (logarithm * radius * radius * 11'000) + 1000;
  EXPECT_NEAR(2 * std::numbers::pi * 90'000 * (1050 - 760) / (logarithm * resistance), 100, 3);
}

}  // namespace
}  // namespace mlptrain::test
