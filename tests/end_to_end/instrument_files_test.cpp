// Files as loggers and solvers write them, and what must never be misread in silence.

#include <fmt/format.h>
#include <hdf5.h>

#include "dataset/catalog.hpp"
#include "formats/hdf5/handle.hpp"
#include "support/tables.hpp"

namespace mlptrain::test {
namespace {

class InstrumentFiles : public InScratchFolder {
 protected:
  InstrumentFiles() { write_file("c.toml", "data.file = 't.csv'\ntrain.steps = 5\n"); }

  static std::string rows(const std::function<std::string(int)>& row) {
    std::string text;
    for (int i = 0; i < 40; ++i) {
      text += row(i) + '\n';
    }
    return text;
  }
  static nlohmann::json inspection(const Words& arguments) {
    return nlohmann::json::parse(succeed(Words{"inspect", "--json"} + arguments).out);
  }
  static Words fresh(const Words& settings = {}) {
    return training("c.toml", "run", settings) + Words{"--fresh"};
  }
};

TEST_F(InstrumentFiles, EveryCommandSaysWhichLinesItUsed) {
  write_file("t.csv", "Rig 4\na,y\nm/s,<b>N\n" +
                          rows([](int i) { return fmt::format("{},{}", i, i % 7); }) + "End\n");
  const std::string lines = "names on line 2, rows on lines 4-43; not used: lines 1, 44";
  const Exit run = succeed(fresh({"validation.folds=2"}));
  EXPECT_THAT(run.out + run.err, HasSubstr(lines));
  EXPECT_THAT(read_file("run/report.html"), AllOf(HasSubstr("m/s"), HasSubstr("&#60;b&#62;N")));
  EXPECT_THAT(succeed({"inspect", "t.csv"}).out, AllOf(HasSubstr(lines), HasSubstr("'m/s'")));
  EXPECT_EQ(inspection({"t.csv"})["lines"]["last"], 43);
  EXPECT_THAT(succeed({"predict", "run", "t.csv", "-o", "out.csv"}).err, HasSubstr(lines));
  EXPECT_EQ(read_columns("out.csv")["y"].size(), 40);
  EXPECT_EQ(evaluation("run", {"t.csv", "--set", "data.first_line=14"})["rows"], 30);
}

TEST_F(InstrumentFiles, ACodeIsPointedOutDeclaredAndRemembered) {
  write_file("t.csv", "a,b,y\n" + rows([](int i) {
                        return fmt::format("{},{},{}", i == 5 ? -999 : i,
                                           i == 9 ? 9.99e37 : i % 3 + 0.5, i + 0.25);
                      }));
  EXPECT_THAT(succeed(fresh()).err,
              AllOf(HasSubstr("'a' holds -999, far from"), HasSubstr("'b' holds 9.99e+37")));
  succeed({"init", "t.csv", "-o", "init.toml"});
  EXPECT_THAT(read_file("init.toml"), HasSubstr("missing_values = [-999"));
  succeed({"convert", "t.csv", "-o", "t.h5"});
  const Words codes{"data.missing_values=[-999, 9.99e37, 'n.m.']"};
  EXPECT_THAT(refusal(fresh(codes)), HasSubstr("t.csv:7: column 'a' holds '-999'"));
  EXPECT_THAT(succeed(fresh(codes + Words{"data.file=t.h5", "data.missing=drop"})).err,
              AllOf(HasSubstr("dropped 2 rows"), Not(HasSubstr("far from"))));
  write_file("new.csv", "a,b\n-999.0,1\nn.m.,n.m.\n3,1\n");
  succeed({"predict", "run", "new.csv", "-o", "out.csv"});
  EXPECT_THAT(read_columns("out.csv")["y"],
              ElementsAre(testing::IsNan(), testing::IsNan(), Not(testing::IsNan())));

  write_file("t.csv", "a,depth,y\n" + rows([](int i) {
                        return fmt::format("{},{},{}.5", i == 5 ? -999 : i, -100 * i, i);
                      }));
  const Exit init = succeed({"init", "t.csv"});
  EXPECT_THAT(init.err, HasSubstr("'a' holds -999"));
  EXPECT_THAT(init.out, Not(HasSubstr("missing_values")));
}

TEST_F(InstrumentFiles, AnEncodingGoesToIconv) {
  write_file("t.csv", "\x8E\x9E\x8A\xD4,\x95\x5C\n1,2\n3,4\n");
  EXPECT_THAT(succeed({"inspect", "t.csv"}).err, HasSubstr("set data.encoding"));
  const auto columns = inspection({"t.csv", "--set", "data.encoding=shift_jis"})["columns"];
  EXPECT_EQ(columns[0]["name"], "時間");
  EXPECT_EQ(columns[1]["name"], "表");
  EXPECT_THAT(succeed({"inspect", "t.csv", "--set", "data.encoding=utf-8"}).err,
              HasSubstr("invalid in 'utf-8'"));
  EXPECT_THAT(refusal(fresh({"data.encoding=klingon"}), 2), HasSubstr("not know 'klingon'"));
}

TEST_F(InstrumentFiles, LabelsAreTheSameOnlyIfTheyMeanTheSame) {
  const auto classes = [](const Words& labels) {
    write_file("t.csv",
               "a,y\n" + rows([&](int i) { return fmt::format("{},{}", i, labels[i % 3]); }));
    succeed(fresh({"train.loss=cross_entropy"}));
    return inspection({"run/model.h5"})["classes"].get<Words>();
  };
  const Words long_numbers{"12345678901234567", "12345678901234568", "12345678901234569"};
  EXPECT_EQ(classes(long_numbers), long_numbers);
#ifdef MLPTRAIN_UTF8PROC
  EXPECT_THAT(classes({"Bern", "Z\u00FCrich", "Zu\u0308rich"}), ElementsAre("Bern", "Z\u00FCrich"));
#endif
  write_arrays("t.h5", {{"x", {4}, {1, 2, 3, 4}}, {"y", {4}, {1e17, 2e17, 1e17, 2e17}}});
  EXPECT_THAT(succeed(fresh({"data.file=t.h5", "train.loss=cross_entropy"})).err,
              HasSubstr("exceed 2^53"));
}

TEST_F(InstrumentFiles, OnlyTrueGroupsOfThousandsAreJoined) {
  for (const char* cell : {"0.125", "1234.567", "1.5e3", "-0.500"}) {
    write_file("t.csv", fmt::format("a;y\n1.250,5;1\n2;3\n{};2\n", cell));
    EXPECT_THAT(refusal(fresh({"data.decimal=,"})),
                HasSubstr(fmt::format("t.csv:4: column 'a' holds '{}'", cell)));
  }
}

TEST_F(InstrumentFiles, AColumnThatIsConstantButForRoundingIsOnlyShifted) {
  write_file("t.csv", "gap,a,y\n" + rows([](int i) {
                        return fmt::format("{},{},{}", i % 3 == 0 ? 0.1 + 0.2 : 0.3, i, i);
                      }));
  write_file("new.csv", "gap,a\n0.3,5\n0.3000001,5\n");
  for (const char* scale : {"data.scale=standard", "data.scale=minmax", "data.scale=robust"}) {
    succeed(fresh({scale}));
    succeed({"predict", "run", "new.csv", "-o", "out.csv"});
    const std::vector<double> found = read_columns("out.csv")["y"];
    EXPECT_NEAR(found.at(0), found.at(1), 1e-3) << scale;
  }
}

TEST_F(InstrumentFiles, DatesWithGapsAndRangesOfThemAreNoCategories) {
  write_file("t.csv", "day,week,span,y\n" + rows([](int i) {
                        const std::string day = fmt::format("{:02}-Jan-2020", 1 + i % 20);
                        return fmt::format("{0},2020-{1:02}-01/2020-{1:02}-07,1.1.{2}-7.1.{2},1",
                                           i % 7 == 0 ? "NaT" : day, i % 15, 2000 + i % 15);
                      }));
  const auto columns = inspection({"t.csv"})["columns"];
  for (size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(columns[i]["type"], "identifier") << i;
  }
}

TEST_F(InstrumentFiles, InspectCountsSamplesAsTrainingDoes) {
  write_arrays("t.h5", {{"x", {2, 9}, std::vector(18, 1.0)}, {"y", {1, 9}, std::vector(9, 1.0)}});
  EXPECT_EQ(inspection({"t.h5"})["rows"], 9);
}

TEST_F(InstrumentFiles, AMissingSourceOfAnHdf5FileIsRefusedByName) {
  using hdf5::Handle;
  fs::create_directory("in");
  write_arrays("in/part.h5", {{"data", {2, 2}, {1, 2, 3, 4}}});
  {
    const std::array<hsize_t, 2> sizes{2, 2};
    const Handle space = H5Screate_simple(2, sizes.data(), nullptr);
    const Handle layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_virtual(*layout, *space, "part.h5", "data", *space);
    const Handle file = H5Fcreate("in/virtual.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const Handle dataset =
        H5Dcreate2(*file, "all", H5T_NATIVE_DOUBLE, *space, H5P_DEFAULT, *layout, H5P_DEFAULT);
    const Handle linked = H5Fcreate("in/linked.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_external("part.h5", "data", *linked, "all", H5P_DEFAULT, H5P_DEFAULT);
  }
  const Words files{"in/virtual.h5", "in/linked.h5"};
  for (const std::string& file : files) {
    EXPECT_EQ(inspection({file})["columns"][0]["max"], 4) << file;
  }
  fs::remove("in/part.h5");
  for (const std::string& file : files) {
    EXPECT_THAT(refusal({"inspect", file}), HasSubstr("'data' in 'part.h5', which is missing"));
  }
}

TEST_F(InstrumentFiles, AStreamedFileThatChangesIsRefused) {
  write_arrays("t.h5", {{"data", {4, 2}, {1, 2, 3, 4, 5, 6, 7, 8}}});
  const Config config = parse_config("data = {file = 't.h5', shards = 2}", "c.toml", {});
  const Catalog catalog = load_dataset(config).catalog.value_or(Catalog{});
  RowFiles files(all_parts(config), catalog);
  std::array<float, 2> row{};
  const auto read = [&] { files.read(catalog.training, {0, 1}, row.data()); };
  EXPECT_EQ(input_error(read), "no error");
  fs::last_write_time("t.h5", fs::last_write_time("t.h5") + std::chrono::seconds(1));
  EXPECT_THAT(input_error(read), HasSubstr("t.h5: it has changed since the run started"));
}

}  // namespace
}  // namespace mlptrain::test
