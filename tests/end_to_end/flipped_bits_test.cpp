// Flipped bits and cuts in files that this version has just written.

#include "formats/model_file.hpp"
#include "support/studies.hpp"

namespace mlptrain::test {
namespace {

using FlippedBits = InScratchFolder;

// `reread` gives all that a file holds, encoded afresh.
void expect_no_other_values(const fs::path& path,
                            const std::function<std::string(fs::path)>& reread) {
  const std::string sound = read_file(path);
  const std::string expected = reread(path);
  std::mt19937_64 random(1);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string bytes = sound;
    const size_t at = random() % bytes.size();
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
    const std::string name = std::to_string(random()) + ".h5";
    write_file(name, trial % 4 == 0 ? bytes.substr(0, at) : bytes);
    const auto compare = [&] { EXPECT_TRUE(reread(name) == expected) << path << " at " << at; };
    refused += input_error(compare) == "no error" ? 0 : 1;
    fs::remove(name);
  }
  EXPECT_GT(refused, 550) << path;  // Every cut, and the flips that miss the unused space.
}

TEST_F(FlippedBits, CampaignOverEachKindOfRun) {
  write_file("c.toml", "data = {builtin = 'borehole', rows = 200}\nmodel.hidden = [5]\n");
  std::vector<RunKind> kinds = other_run_kinds(30, 5);
  kinds.push_back({"adam", {"train.steps=30"}});
  for (const RunKind& kind : kinds) {
    succeed(kind.command(kind.name));
    const fs::path checkpoints = fs::path(kind.name) / "checkpoints";
    expect_no_other_values(checkpoints / names_in(checkpoints).back(), [](const fs::path& path) {
      return encode_checkpoint(read_checkpoint(path));
    });
    expect_no_other_values(fs::path(kind.name) / "model.h5", [](const fs::path& path) {
      return encode_model(read_model_file(path).blend);
    });
  }
}

}  // namespace
}  // namespace mlptrain::test
