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

// Format 1 has also a sweep that was stopped in its third member, and its result.
Words old_sweep(const std::string& folder, const std::string& more) {
  return training("config.toml", folder,
                  {"sweep.optimizer.learning_rate=[0.01,0.3,0.03]", "optimizer.schedule=cosine",
                   "optimizer.final_learning_rate=0.001", "train.class_weights=[1,5,2]",
                   "validation.patience=4", more});
}

TEST_F(OldFormats, ASweepKeepsItsMetricsAndEndsAsItWouldHave) {
  copy_fixture(1);
  succeed({"report", "sweep"});
  EXPECT_THAT(read_file("sweep/report.html"), HasSubstr("3 of 3 members, best first"));
  const std::string metrics = read_file("sweep/metrics.csv");
  EXPECT_THAT(succeed(old_sweep("sweep", "train.steps=12")).err, HasSubstr("with 2 members done"));
  EXPECT_THAT(read_file("sweep/metrics.csv"), testing::StartsWith(metrics));
  expect_predictions("sweep/model.h5", "sweep.h5");
  EXPECT_EQ(lines_of(read_file("sweep/ranking.csv")).at(1).substr(0, 18),
            lines_of(read_file("ranking.csv")).at(1).substr(0, 18));
}

TEST_F(OldFormats, ASweepCanBeLengthenedOnItsFirstSchedule) {
  copy_fixture(1);
  EXPECT_THAT(succeed(old_sweep("sweep", "train.steps=14")).err,
              HasSubstr("1 finished member, so that training starts again"));
  EXPECT_THAT(read_file("sweep/config.toml"), HasSubstr("schedule_steps = 12\n"));
  const nlohmann::json summary = summary_of("sweep");
  for (const nlohmann::json& member : summary["members"]) {
    EXPECT_TRUE(member["steps"] == 14 || !member["reason"].get<std::string>().empty()) << member;
  }
}

TEST_F(OldFormats, ShardedDataAndInheritedScalingAreKnownAgain) {
  copy_fixture(1);
  nlohmann::json record = nlohmann::json::parse(read_file("shards/run.json"));
  record["requested"]["model.init_from"] = '"' + fs::canonical("parent.h5").string() + '"';
  write_file("shards/run.json", record.dump());
  EXPECT_THAT(mlptrain(training("shards.toml", "shards", {"data.rows=1300"})).err,
              HasSubstr("the data was " + record["data"].get<std::string>() + " and is 1,170"));
  EXPECT_THAT(succeed(training("shards.toml", "shards")).err, HasSubstr("resuming from step 1"));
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
