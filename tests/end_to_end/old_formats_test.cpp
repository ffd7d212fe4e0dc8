// Files that earlier releases wrote. Each folder of tests/fixtures/formats holds a config, its
// data, a run and an ensemble that were stopped after one step, and what that release made of them.
// They must never be written again: a new format version gets a new folder.

#include <hdf5.h>

#include "formats/model_file.hpp"
#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using OldFormats = InScratchFolder;

void copy_fixture(std::int64_t version) {
  fs::copy(source_path("tests/fixtures/formats/" + std::to_string(version)), ".",
           fs::copy_options::recursive | fs::copy_options::overwrite_existing);
}

void expect_predictions(const std::string& model, const std::string& expected) {
  succeed({"predict", model, "data.csv", "-o", "found.h5", "--probabilities"});
  EXPECT_THAT(read_array("found.h5", "/predictions"),
              testing::Pointwise(testing::DoubleNear(1e-5), read_array(expected, "/predictions")))
      << model;
}

TEST_F(OldFormats, EveryVersionOpensAndResumes) {
  for (std::int64_t version = 1; version <= format_version; ++version) {
    copy_fixture(version);
    expect_predictions("run/model.h5", "stopped.h5");
    expect_predictions("run/checkpoints/step-1.h5", "stopped.h5");
    EXPECT_THAT(succeed(training("config.toml", "run")).err, HasSubstr("resuming from step 1"));
    expect_predictions("run/model.h5", "finished.h5");
    EXPECT_THAT(succeed(training("config.toml", "job", {"ensemble.members=2"})).err,
                HasSubstr("resuming"));
    expect_predictions("job/model.h5", "ensemble.h5");
    fs::remove_all("run");
    fs::remove_all("job");
  }
}

TEST_F(OldFormats, AKeyThatARecordDoesNotKnowIsNoChange) {
  copy_fixture(1);
  nlohmann::json record = nlohmann::json::parse(read_file("run/run.json"));
  record["requested"].erase("optimizer.batch_scaling");
  record["resolved"].erase("optimizer.batch_scaling");
  write_file("run/run.json", record.dump());
  EXPECT_EQ(mlptrain(training("config.toml", "run", {"optimizer.batch_scaling=sqrt"})).code, 2);
  succeed(training("config.toml", "run"));
}

TEST_F(OldFormats, ANewerCheckpointIsRefusedAndLeftAlone) {
  copy_fixture(1);
  const char* newer = "run/checkpoints/step-2.h5";
  fs::copy("run/checkpoints/step-1.h5", newer);
  const std::int64_t version = format_version + 1;
  const hid_t file = H5Fopen(newer, H5F_ACC_RDWR, H5P_DEFAULT);
  const hid_t attribute = H5Aopen(file, "format_version", H5P_DEFAULT);
  H5Awrite(attribute, H5T_NATIVE_INT64, &version);
  H5Aclose(attribute);
  H5Fclose(file);
  EXPECT_THAT(mlptrain(training("config.toml", "run")).err, HasSubstr("Use a newer mlptrain"));
  EXPECT_THAT(names_in("run/checkpoints"), ElementsAre("step-1.h5", "step-2.h5"));
}

}  // namespace
}  // namespace mlptrain::test
