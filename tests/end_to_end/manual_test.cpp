#include <fmt/format.h>
#include <fmt/ranges.h>
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

// The commands and configs of the manual, as they are printed.
class Manual : public InScratchFolder {
 protected:
  static std::vector<std::string> blocks_in(const std::string& page, const std::string& language) {
    const std::string text = read_file(source_path(page));
    const std::string fence = "```" + language + '\n';
    std::vector<std::string> blocks;
    for (size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
      at += fence.size();
      blocks.push_back(text.substr(at, text.find("```", at) - at));
    }
    return blocks;
  }

  static void run_script(const std::vector<std::string>& blocks) {
    ASSERT_FALSE(blocks.empty());
    const std::string script =
        fmt::format("PATH='{}':'{}':$PATH\n{}", program_path().parent_path().string(),
                    launcher_path().parent_path().string(), fmt::join(blocks, ""));
    const Exit exit = Process({"-euxo", "pipefail", "-c", script}, 1, "/bin/bash").wait();
    EXPECT_EQ(exit.code, 0) << exit.err;
  }
};

TEST_F(Manual, TheReadmesCommandsLearnConcrete) {
  const char* samples = std::getenv("MLPTRAIN_SAMPLE_DATA");
  if (samples == nullptr) {
    GTEST_SKIP() << "set MLPTRAIN_SAMPLE_DATA to a folder that holds concrete.csv";
  }
  fs::copy(fs::path(samples) / "concrete.csv", ".");
  fs::copy("concrete.csv", "new.csv");
  std::vector<std::string> commands = blocks_in("README.md", "sh");
  commands.erase(commands.begin());  // Those build the program, and run this test.
  run_script(commands);
  EXPECT_GE(summary_of("runs/concrete/latest")["validation"]["r2"], 0.85);

  write_file("short.toml", blocks_in("README.md", "toml").at(0));
  succeed({"short.toml"});
  EXPECT_GE(summary_of("runs/short/latest")["validation"]["r2"], 0.85);
}

TEST_F(Manual, TheTutorialWorks) {
  if (Process({"-c", "command -v octave"}, 1, "/bin/bash").wait().code != 0) {
    GTEST_SKIP() << "install Octave";
  }
  run_script(blocks_in("docs/tutorial.md", "sh"));
}

TEST_F(Manual, TheSweepOverToolsRanksAllFive) {
  fs::copy(source_path("tests/fixtures/data/clean.csv"), "data.csv");
  write_file("c.toml", blocks_in("docs/recipes.md", "toml").at(0));
  succeed(training("c.toml", "out"));
  EXPECT_THAT(lines_of(read_file("out/ranking.csv")), testing::SizeIs(6));
  EXPECT_THAT(read_file("out/ranking.csv"),
              AllOf(HasSubstr("validation_rmse"), Not(HasSubstr("failed"))));
}

TEST_F(Manual, EveryLinkLeadsSomewhereAndEveryPageIsListed) {
  std::vector<fs::path> pages{source_path("README.md")};
  for (const std::string& name : names_in(source_path("docs"))) {
    if (name.ends_with(".md")) {
      EXPECT_THAT(read_file(pages[0]), HasSubstr("(docs/" + name + ")"));
      pages.push_back(source_path("docs/" + name));
    }
  }
  for (const fs::path& page : pages) {
    const std::string text = read_file(page);
    for (size_t at = text.find("]("); at != std::string::npos; at = text.find("](", at + 2)) {
      const std::string link = text.substr(at + 2, text.find_first_of("#)", at) - at - 2);
      EXPECT_TRUE(link.starts_with("https:") || fs::exists(page.parent_path() / link))
          << page << ": " << link;
    }
  }
}

}  // namespace

}  // namespace mlptrain::test
