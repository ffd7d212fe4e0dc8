#include <random>

#include "formats/model_file.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

using Damage = InScratchFolder;

// Everything that the file holds, encoded afresh.
std::string reread(const std::string& fixture, const fs::path& path) {
  return fixture.ends_with("model.h5") ? encode_model(read_model_file(path).blend)
                                       : encode_checkpoint(read_checkpoint(path));
}

TEST_F(Damage, NeverLoadsAsOtherValues) {
  std::mt19937_64 random(1);
  for (const std::string fixture :
       {"1/run/model.h5", "1/run/checkpoints/step-1.h5", "1/job/checkpoints/step-1.h5",
        "2/run/checkpoints/step-1.h5", "2/job/checkpoints/step-1.h5"}) {
    const fs::path original = source_path("tests/fixtures/formats/" + fixture);
    const std::string expected = reread(fixture, original);
    int refused = 0;
    for (int trial = 0; trial < 400; ++trial) {
      std::string bytes = read_file(original);
      const size_t at = random() % bytes.size();
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
      const std::string name = std::to_string(random()) + ".h5";
      write_file(name, trial % 4 == 0 ? bytes.substr(0, at) : bytes);
      // A flip in unused space does no harm.
      refused +=
          input_error([&] { EXPECT_TRUE(reread(fixture, name) == expected) << at; }) == "no error"
              ? 0
              : 1;
    }
    EXPECT_GT(refused, 200);
  }
}

}  // namespace
}  // namespace mlptrain::test
