// What `init` chooses, and how good a model one run of it gives on new rows.

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "support/process.hpp"

namespace mlptrain::test {
namespace {

class InitCommand : public InScratchFolder {
 protected:
  using Function = std::function<double(double, double)>;

  void write_table(const std::string& file, const std::string& header, size_t rows,
                   const Function& function, double noise) {
    std::uniform_real_distribution<double> uniform(-1, 1);
    std::normal_distribution<double> normal;
    std::string text = header + '\n';
    for (size_t row = 0; row < rows; ++row) {
      const double a = uniform(random_);
      const double b = uniform(random_);
      text += fmt::format("{},{},{}\n", a, b, function(a, b) + noise * normal(random_));
    }
    write_file(file, text);
  }

  double error_on_new_rows(const Function& function) {
    succeed(training("c.toml", "out"));
    write_table("new.csv", "a,b,y", 2000, function, 0);
    return nlohmann::json::parse(succeed({"evaluate", "out", "new.csv", "--json"}).out)["rmse"];
  }

  std::mt19937_64 random_{1};
};

TEST_F(InitCommand, GivesSmoothDataLevenbergMarquardtWhateverItsNames) {
  const Function wave = [](double a, double b) { return std::sin(3 * a) * std::exp(b); };
  write_table("d.csv", "a,b,y", 600, wave, 0);
  succeed({"init", "d.csv", "-o", "c.toml"});
  const std::string config = read_file("c.toml");
  EXPECT_THAT(config, AllOf(HasSubstr("name = \"lm\""), HasSubstr("counts as smooth")));
  EXPECT_LT(error_on_new_rows(wave), 2e-4);

  write_file("noisy.csv", "age,price,survey" + read_file("d.csv").substr(5));
  const std::string renamed = succeed({"init", "noisy.csv"}).out;
  EXPECT_EQ(renamed.substr(renamed.find("[validation]")),
            config.substr(config.find("[validation]")));
}

TEST_F(InitCommand, GivesANoisyTableWithThresholdsBinsAndAnEnsemble) {
  const Function steps = [](double a, double b) {
    return std::floor(3 * a) + (std::abs(b) < 0.3 ? 2 : 0);
  };
  write_table("d.csv", "a,b,y", 900, steps, 0.5);
  succeed({"init", "d.csv", "-o", "c.toml"});
  EXPECT_THAT(read_file("c.toml"), AllOf(HasSubstr("counts as noisy"), HasSubstr("members = ")));
  EXPECT_LT(error_on_new_rows(steps), 0.35);
}

TEST_F(InitCommand, ServesATableOfAFewRows) {
  write_file("d.csv", "a,y\n1,1.5\n2,2.5\n3,3.7\n");
  succeed({"init", "d.csv", "-o", "c.toml"});
  EXPECT_THAT(read_file("c.toml"), HasSubstr("too few rows"));
  succeed(training("c.toml", "out"));
}

}  // namespace
}  // namespace mlptrain::test
