#include <fmt/format.h>
#include <numeric>
#include <random>
#include "formats/model_file.hpp"
#include "formats/numpy/npy.hpp"
#include "support/networks.hpp"
#include "support/process.hpp"

namespace mlptrain::test {
namespace {

using OwnData = InScratchFolder;

// y is 10 times the colour's index, plus the size. Every tenth size is missing.
void write_messy_table() {
  const std::array colours{"blue", "green", "red"};
  std::string text = "id;name;Colour;size;y\r\n";
  for (int row = 0; row < 300; ++row) {
    const int size = row * 7 % 9;
    text += fmt::format("{0};part-{0};{1};{2};{3},5\r\n", row + 1, colours.at(row % 7 % 3),
                        row % 10 == 9 ? "NA" : std::to_string(size),
                        row % 7 % 3 * 10 + (row % 10 == 9 ? 4 : size));
  }
  write_file("messy.csv", text);
}

TEST_F(OwnData, TextAndGapsGoFromInitToPredictions) {
  write_messy_table();
  succeed({"init", "messy.csv", "-o", "c.toml"});
  EXPECT_THAT(read_file("c.toml"),
              AllOf(HasSubstr(R"(inputs = ["Colour", "size"])"), HasSubstr("'name', 'id'")));
  Words settings{"train.steps=1000", "ensemble.members=1"};
  EXPECT_THAT(succeed(training("c.toml", "drop", settings)).err, HasSubstr("dropped 30 rows"));
  settings.emplace_back("data.missing=mean");
  EXPECT_THAT(succeed(training("c.toml", "mean", settings)).err, HasSubstr("in 30 rows"));

  write_file("new.csv", " SIZE ,other,colour\n2,a,red\n,b,green\n3,c,pink\n99,d,blue\n");
  EXPECT_THAT(succeed({"predict", "mean/model.h5", "new.csv", "-o", "out.csv"}).err,
              AllOf(HasSubstr("'pink' in 'Colour'"),
                    HasSubstr("'size' is 99, and training had 0 to 8"), HasSubstr("in 1 row")));
  std::vector<std::string> lines = lines_of(read_file("out.csv"));
  ASSERT_EQ(lines.size(), 5);
  EXPECT_NEAR(std::stod(lines[1]), 22.5, 0.5);
  EXPECT_NEAR(std::stod(lines[2]), 14.5, 0.5);
  succeed({"predict", "drop/model.h5", "new.csv", "-o", "out.csv"});
  EXPECT_THAT(lines_of(read_file("out.csv")),
              ElementsAre("y", Not("NaN"), "NaN", Not("NaN"), Not("NaN")));
  EXPECT_THAT(mlptrain({"predict", "drop/model.h5", "new.csv", "-o", "out.csv", "--set",
                        "data.missing=error"})
                  .err,
              HasSubstr("new.csv:3: column 'size' is empty"));
}

TEST_F(OwnData, AnIdentifierIsLeftOutAndConvertingChangesNothing) {
  write_messy_table();
  write_file("c.toml",
             "\xEF\xBB\xBF[data]\r\nfile = '.\\messy.csv'\r\nmissing = 'mean'\r\n[train]\r\nsteps "
             "= 20\r\n");
  EXPECT_THAT(succeed(training("c.toml", "text")).err, HasSubstr("left out 'name'"));
  succeed({"convert", "messy.csv", "-o", "messy.h5"});
  succeed(training("c.toml", "converted", {"data.file=messy.h5"}));
  EXPECT_EQ(weights_of("converted"), weights_of("text"));
  EXPECT_THAT(mlptrain(training("c.toml", "named", {"data.inputs=[name,size]"})).err,
              HasSubstr("like an identifier"));
}

TEST_F(OwnData, FineTuningKeepsTheScalingAndTheCategories) {
  write_messy_table();
  write_file("c.toml",
             "data = {file = 'messy.csv', inputs = ['colour', 'size'], missing = "
             "'drop'}\ntrain.steps = 20\n");
  succeed(training("c.toml", "first"));
  write_file("d.toml",
             "data.file = 'few.csv'\nmodel.init_from = 'first/model.h5'\ntrain.steps = 1\n");
  write_file("few.csv", "size,Colour,y\n1,red,5\n2,red,6\n");
  succeed(training("d.toml", "second"));
  const Model first = read_model_file("first/model.h5").blend.first();
  const Model second = read_model_file("second/model.h5").blend.first();
  EXPECT_EQ(second.schema, first.schema);
  EXPECT_EQ(second.input_scaling, first.input_scaling);
  EXPECT_EQ(second.target_scaling, first.target_scaling);
  fs::remove_all("first");
  EXPECT_THAT(mlptrain(training("d.toml", "second", {"train.steps=2"})).err,
              HasSubstr("scaled as model.init_from says"));
}

TEST_F(OwnData, EveryFormatGivesTheSameBitsAndPredictions) {
#if defined(MLPTRAIN_WITHOUT_MAT) || defined(MLPTRAIN_WITHOUT_NETCDF)
  GTEST_SKIP() << "this build leaves out a format";
#endif
  fs::copy(source_path("tests/fixtures/data"), "data");
  const auto run = [](const std::string& file, const Words& more) {
    Words settings{"train.steps=20", "data.file=data/" + file};
    settings.insert(settings.end(), more.begin(), more.end());
    succeed(training("c.toml", file, settings));
    succeed({"predict", file + "/model.h5", "data/" + file, "-o", "out.h5"});
    return std::pair(weights_of(file), read_array("out.h5", "/predictions"));
  };
  write_file("c.toml", "");
  const auto expected = run("clean.csv", {});
  for (const char* file :
       {"by-column.mat", "v7.3.mat", "plain.npy", "by-column.npz", "types.h5", "from-one.svm"}) {
    EXPECT_EQ(run(file, {}), expected) << file;
  }
  EXPECT_EQ(run("wide.npy", {"data.samples=columns"}), expected);
  EXPECT_EQ(run("grid-nc4.nc", {"data.sample_dims=[time,column]"}), expected);

  // A model also finds its way in a file that lies the other way.
  succeed({"predict", "v7.3.mat/model.h5", "data/by-column.mat", "-o", "out.h5"});
  EXPECT_EQ(read_array("out.h5", "/predictions"), expected.second);

  // NetCDF is sharded just as HDF5 is.
  const Words sharded{"data.shards=2", "data.shuffle_window=6", "validation.split=tail",
                      "train.steps=20", "train.batch_size=4"};
  write_file("nc.toml", "data = {file = 'data/grid-classic.nc', sample_dims = ['time', 'column']}");
  write_file("h5.toml", "data.file = 'data/types.h5'");
  succeed(training("nc.toml", "nc", sharded));
  succeed(training("h5.toml", "h5", sharded));
  EXPECT_EQ(weights_of("nc"), weights_of("h5"));
  EXPECT_THAT(read_file("nc/run.json"), HasSubstr("\"window\": 6"));
}

TEST_F(OwnData, BlankRowsKeepFilesInLine) {
  write_file("x.csv", "a,b\n1,1\n,\n3,3\n4,4\n5,5\n,\n");
  write_file("y.csv", "y\n10\n20\n30\n\"\"\n50\n");
  write_file("both.csv", "a,b,y\n1,1,10\n3,3,30\n5,5,50\n");
  write_file("c.toml", "data = {file = 'both.csv', missing = 'drop'}\ntrain.steps = 5");
  succeed(training("c.toml", "both"));
  succeed(training("c.toml", "apart", {"data.file=x.csv", "data.targets_file=y.csv"}));
  EXPECT_EQ(weights_of("apart"), weights_of("both"));
  succeed({"predict", "both", "x.csv", "-o", "out.csv"});
  EXPECT_THAT(lines_of(read_file("out.csv")),
              ElementsAre("y", Not("NaN"), "NaN", Not("NaN"), Not("NaN"), Not("NaN")));
}

TEST_F(OwnData, ANewFileIsNeverShiftedOrTurnedByAGuess) {
  const auto predictions = [](const std::string& model, const std::string& file) {
    succeed({"predict", model, file, "-o", "out.h5"});
    return read_array("out.h5", "/predictions");
  };
  write_file("c.toml", "train.steps = 5");
  write_file("zero.svm", "1 0:1 2:3\n2 1:5 2:1\n3 0:2\n");
  write_file("second.svm", "2 1:5 2:1\n");
  succeed(training("c.toml", "svm", {"data.file=zero.svm"}));
  EXPECT_THAT(predictions("svm", "second.svm"), ElementsAre(predictions("svm", "zero.svm")[1]));

  write_arrays("columns.h5", {{"x", {2, 4}, {1, 2, 3, 4, 8, 6, 7, 5}}, {"y", {4}, {1, 2, 3, 4}}});
  write_arrays("rows.h5", {{"other", {3, 2}, {1, 8, 2, 6, 3, 7}}});
  succeed(training("c.toml", "turned", {"data.file=columns.h5"}));
  EXPECT_THAT(predictions("turned", "rows.h5"),
              AllOf(testing::SizeIs(3), testing::IsSubsetOf(predictions("turned", "columns.h5"))));

  write_file("named.csv", "y,a,b\n1,2,3\n4,5,7\n7,9,9\n");
  write_file("bare.csv", "1,2,3\n");
  succeed(training("c.toml", "first", {"data.file=named.csv", "data.targets=y"}));
  EXPECT_THAT(mlptrain({"evaluate", "first", "bare.csv"}).err,
              HasSubstr("the targets were not the last columns"));
}

TEST_F(OwnData, AListOfAsManyNumbersAsInputsIsOneSample) {
  const auto predictions = [](const std::string& file) {
    succeed({"predict", "out", file, "-o", "out.h5"});
    return read_array("out.h5", "/predictions");
  };
  const auto write_list = [](const std::vector<double>& values) {
    std::string header = npy_header(1, values.size());
    header.replace(header.find("(1, "), 6, fmt::format("({},)  ", values.size()));
    write_file("one.npy", header + std::string(reinterpret_cast<const char*>(values.data()),
                                               values.size() * sizeof(double)));
  };
  write_arrays("d.h5", {{"data", {4, 3}, {1, 2, 3, 4, 8, 6, 7, 5, 9, 2, 2, 1}}});
  write_file("c.toml", "data.file = 'd.h5'\ntrain.steps = 5");
  succeed(training("c.toml", "out"));
  const double second = predictions("d.h5")[1];
  write_list({4, 8});
  EXPECT_THAT(predictions("one.npy"), ElementsAre(second));
  write_list({4, 8, 6, 7});
  EXPECT_EQ(mlptrain({"predict", "out", "one.npy", "-o", "out.h5"}).code, 2);
}

TEST_F(OwnData, NaAmongCodesIsACategoryInEveryLaterFile) {
  std::string text = "region,sex,y\n";
  for (size_t row = 0; row < 900; ++row) {
    text += fmt::format("{},{},{}\n", std::array{"EU", "NA", "APAC"}.at(row % 3),
                        row % 300 == 250 ? "NA"
                        : row % 2 == 0   ? "F"
                                         : "M",
                        row % 3);
  }
  write_file("d.csv", text);
  write_file("c.toml", "data = {file = 'd.csv', missing = 'drop'}\ntrain.steps = 200");
  EXPECT_THAT(
      succeed(training("c.toml", "out")).err,
      AllOf(HasSubstr("'NA' counts as a category of 'region'"), HasSubstr("dropped 3 rows")));
  succeed({"convert", "d.csv", "-o", "d.h5"});
  succeed(training("c.toml", "converted", {"data.file=d.h5"}));
  EXPECT_EQ(weights_of("converted"), weights_of("out"));

  write_file("new.csv", "region,sex\nNA,F\nEurope,NA\n");
  succeed({"predict", "out", "new.csv", "-o", "out.h5"});
  EXPECT_THAT(read_array("out.h5", "/predictions"),
              ElementsAre(testing::DoubleNear(1, 0.2), testing::IsNan()));
}

TEST_F(OwnData, WordsKeepTheirSpellingAndIdleKeysAreNamed) {
  write_file("d.csv", "a,y\n1,007\n2,+\n3,Good\n4,good\n");
  write_file("c.toml",
             "data.file = 'd.csv'\ntrain = {steps = 5, loss = "
             "'cross_entropy'}\nsweep.'optimizer.momentum' = [0.9, 0.5]");
  EXPECT_THAT(succeed(training("c.toml", "out")).err,
              AllOf(HasSubstr("'Good' and 'good'"), HasSubstr("optimizer.momentum does nothing")));
  EXPECT_THAT(read_model_file("out").blend.first().schema.classes,
              ElementsAre("+", "007", "Good", "good"));
}

TEST_F(OwnData, TheTailIsHeldOutForATimeSeries) {
  write_file("d.csv", "a,y\n1,1\n2,2\n3,3\n4,100\n");
  write_file(
      "c.toml",
      "data.file = 'd.csv'\nvalidation = {fraction = 0.25, split = 'tail'}\ntrain.steps = 1");
  succeed(training("c.toml", "out"));
  EXPECT_THAT(read_model_file("out/model.h5").blend.first().target_scaling.offsets, ElementsAre(2));
}

TEST_F(OwnData, PcaFindsThePlaneAndPredictTakesRawInputs) {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::string text = "a,b,c,d,y\n";
  for (int row = 0; row < 400; ++row) {
    const double u = normal(random);
    const double v = normal(random);
    text += fmt::format("{},{},{},{},{}\n", u + 5, 3 * u - v, v, 100 * (u + v), u - 2 * v);
  }
  write_file("d.csv", text);
  write_file("c.toml",
             "data = {file = 'd.csv', pca = 2, whiten = true}\nmodel = {hidden = [], init = "
             "'orthogonal'}\n"
             "validation.fraction = 0\ntrain.steps = 2000\noptimizer.learning_rate = 0.01");
  succeed(training("c.toml", "out"), 2);
  EXPECT_GT(
      nlohmann::json::parse(succeed({"evaluate", "out/model.h5", "d.csv", "--json"}).out)["r2"],
      0.9999);
  // Whitened inputs and a standardised target make the best weights a unit vector.
  const std::vector<float> weights = weights_of("out");
  ASSERT_EQ(weights.size(), 3);
  EXPECT_NEAR(std::hypot(weights[0], weights[1]), 1, 1e-3);
  EXPECT_THAT(mlptrain(training("c.toml", "more", {"data.pca=5"})).err,
              HasSubstr("at most 4 components"));
}

TEST_F(OwnData, RobustScalingAndBinsFollowTheQuantiles) {
  write_file("d.csv", "a,b,y\n1,0,1\n2,0,2\n4,0,3\n8,0,4\n16,0,5\n1e6,6,600\n");
  write_file("c.toml",
             "data = {file = 'd.csv', scale = 'robust', bins = 2}\nvalidation.fraction = 0\n"
             "model.hidden = []\ntrain.steps = 1");
  succeed(training("c.toml", "out"));
  EXPECT_THAT(read_array("out/model.h5", "/inputs/offset"), ElementsAre(6, 0));
  EXPECT_THAT(read_array("out/model.h5", "/inputs/scale"), ElementsAre(14 - 2.5, 3));
  EXPECT_THAT(read_array("out/model.h5", "/targets/scale"), ElementsAre(4.75 - 2.25));
  EXPECT_THAT(read_array("out/model.h5", "/inputs/ramps"),
              ElementsAre(0, 4.5, 3.5, 0, 500'004, 499'996));

  write_file("new.csv", "a,b\n1e12,0\n");
  succeed({"predict", "out", "new.csv", "-o", "out.h5"});
  const std::vector<float> weights = weights_of("out");  // a, b, two ramps and the bias
  EXPECT_NEAR(read_array("out.h5", "/predictions")[0],
              (3 * weights[0] + 0.3 * (weights[2] + weights[3]) + weights[4]) * 2.5 + 3.5, 1e-5);
  // Fine-tuning keeps both, whatever the config says.
  succeed(
      training("c.toml", "tuned", {"model.init_from=out/model.h5", "data.bins=", "data.scale="}));
  EXPECT_EQ(read_array("tuned/model.h5", "/inputs/ramps"),
            read_array("out/model.h5", "/inputs/ramps"));
  EXPECT_THAT(succeed({"inspect", "tuned/model.h5"}).out, HasSubstr("2 more inputs"));
}

TEST_F(OwnData, InitSuitsThePublicTables) {
  const char* samples = std::getenv("MLPTRAIN_SAMPLE_DATA");
  if (samples == nullptr) {
    GTEST_SKIP() << "set MLPTRAIN_SAMPLE_DATA to a folder that holds them";
  }
  const auto mean_over_seeds = [&](const std::string& file, const Words& targets,
                                   const char* metric) {
    Words words{"init", fs::path(samples) / file};
    words.insert(words.end(), targets.begin(), targets.end());
    write_file("c.toml", succeed(words).out);
    succeed(training("c.toml", file, {"ensemble.members=5"}));
    const nlohmann::json members = summary_of(file)["members"];
    EXPECT_EQ(members.size(), 5);
    const double mean = std::accumulate(
        members.begin(), members.end(), 0.0, [&](double sum, const nlohmann::json& member) {
          return sum + member["validation"][metric].get<double>() / 5;
        });
    fmt::print("{}: {} {:.4f}\n", file, metric, mean);
    return mean;
  };
  EXPECT_GE(mean_over_seeds("concrete.csv", {}, "r2"), 0.88);
  EXPECT_GE(mean_over_seeds("penguins.csv", {"--targets", "species"}, "accuracy"), 0.97);
  EXPECT_GE(mean_over_seeds("heart_scale", {}, "accuracy"), 0.7);
  EXPECT_GE(mean_over_seeds("winequality-red.csv", {}, "accuracy"), 0.5);
}

}  // namespace

}  // namespace mlptrain::test
