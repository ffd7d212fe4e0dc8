#include <fmt/format.h>
#include <random>
#include "dataset/dataset.hpp"
#include "formats/mat/mat.hpp"
#include "formats/numpy/npy.hpp"
#include "formats/open.hpp"
#include "formats/table_writer.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"

namespace mlptrain::test {
namespace {

// The files are those of tests/fixtures/make_formats.py.
class OtherTools : public InScratchFolder {
 protected:
  OtherTools() { fs::copy(source_path("tests/fixtures/data"), "."); }

  static Dataset dataset_of(const std::string& file, std::vector<std::string> settings = {}) {
    settings.insert(settings.end(),
                    {"data.file=" + file, "data.scale=none", "validation.fraction=0"});
    return load_dataset(parse_config("", "c.toml", settings));
  }

  static std::vector<float> values_of(const std::string& file,
                                      const std::vector<std::string>& settings = {}) {
    const Dataset dataset = dataset_of(file, settings);
    const TableView table = dataset.table.view();
    return {table.values, table.row(table.rows)};
  }

  static bool is_left_out(const std::string& file) {
    return input_error([&] { open_data(file); }).find("built without") != std::string::npos;
  }
};

TEST_F(OtherTools, NestedRecordsAreRefused) {
  const std::string header =
      "{'descr': [('p', [('x', '<f8')]), ('z', '<f8')], 'fortran_order': False, 'shape': (1,), }";
  write_file("n.npy", std::string(npy_signature) +
                          std::string{1, 0, static_cast<char>(header.size()), 0} + header +
                          std::string(16, '\0'));
  EXPECT_THAT(input_error([] { open_data("n.npy"); }), HasSubstr("its type is 'records'"));
}

TEST_F(OtherTools, EveryFormatGivesTheSameTable) {
  const std::vector<float> expected = values_of("clean.csv");
  ASSERT_EQ(expected.size(), 24 * 5);
  for (const std::string& file : names_in(".")) {
    if (file != "gaps.nc" && file != "limits.nc" && !is_left_out(file)) {
      const char* setting = file == "wide.npy"          ? "data.samples=columns"
                            : file.ends_with(".nc")     ? "data.sample_dims=[time,column]"
                            : file.starts_with("words") ? "train.loss=cross_entropy"
                                                        : "seed=1";
      EXPECT_EQ(values_of(file, {setting}), expected) << file;
    }
  }
  write_arrays("mixed.h5", {{"x", {2, 2}, {1, 2, 3, 4}}, {"y", {1, 2}, {5, 6}}});
  EXPECT_THAT(values_of("mixed.h5", {"data.samples=rows"}), ElementsAre(1, 2, 5, 3, 4, 6));
  EXPECT_THAT(values_of("mixed.h5"), ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(dataset_of("words.npz", {"train.loss=cross_entropy"}).schema.classes,
              ElementsAre("ant", "bée", "cat"));
  EXPECT_THAT(input_error([] { values_of("wide.npy"); }),
              AllOf(HasSubstr("data.samples"), HasSubstr("5 or 24 samples")));
}

TEST_F(OtherTools, AFlippedBitInAnNpzFailsItsCrc) {
  std::string bytes = read_file("plain.npz");
  bytes.at(bytes.find("\x93NUMPY") + 130) ^= 1;
  write_file("flipped.npz", bytes);
  EXPECT_THAT(input_error([] { open_data("flipped.npz"); }), HasSubstr("cut short or damaged"));
}

TEST_F(OtherTools, ACutFileIsRefusedAndADamagedOneDoesNoHarm) {
  std::mt19937_64 random(1);
  for (const std::string file :
       {"plain.npy", "by-column.npz", "csr.npz", "by-column.mat", "plain.mat", "grid-classic.nc"}) {
    const std::string bytes = read_file(file);
    for (size_t length = 140; length + 8 < bytes.size(); length += 37) {
      write_file("cut", bytes.substr(0, length));
      EXPECT_NE(input_error([] { open_data("cut"); }), "no error") << file << length;
    }
    for (int trial = 0; trial < 100 && file.find(".np") != std::string::npos; ++trial) {
      std::string damaged = bytes;
      damaged[random() % bytes.size()] = static_cast<char>(random());
      write_file("damaged", damaged);
      EXPECT_NO_THROW(input_error([] { values_of("damaged"); })) << file;
    }
  }
}

TEST_F(OtherTools, WhatClaimsOrUnpacksToTooMuchIsRefused) {
  write_file("huge.npy", npy_header(1'000'000'000'000, 8));
  EXPECT_THAT(input_error([] { open_data("huge.npy"); }), HasSubstr("ends before the data"));
  write_file("huge.svm", "1 99999999999:1\n");
  EXPECT_THAT(input_error([] { open_data("huge.svm"); }), HasSubstr("huge.svm:1: the index"));
  write_gzip("part", std::string(1'000'000, ' ') + '\n');
  std::string bomb;
  for (const std::string part = read_file("part"); bomb.size() < 1000 * part.size();) {
    bomb += part;
  }
  write_file("bomb", bomb);
  EXPECT_THAT(input_error([] { open_data("bomb"); }), HasSubstr("unpacks to over 256 MB"));
}

TEST_F(OtherTools, NetcdfGapsAreMissingAndAVariableWithFewerDimensionsRepeats) {
  if (is_left_out("gaps.nc")) {
    GTEST_SKIP() << "this build has no NetCDF";
  }
  EXPECT_THAT(values_of("gaps.nc", {"data.sample_dims=[time,column]", "data.missing=mean"}),
              ElementsAre(50, 2, 5, 9, 60, 4, 6, 10, 50, 6, 5.5, 11));
  EXPECT_THAT(input_error([] { values_of("gaps.nc", {"data.sample_dims=[time,column]"}); }),
              AllOf(HasSubstr("row 2: column 'a' is NaN"), HasSubstr("data.missing")));
  EXPECT_THAT(input_error([] { values_of("gaps.nc", {"data.sample_dims=level"}); }),
              HasSubstr("'column', 'time'"));
  EXPECT_THAT(values_of("limits.nc", {"data.missing=drop"}), ElementsAre(0.1F, 200, 1, 0, 2, 6));
  EXPECT_THAT(open_data("limits.nc")->warnings(), ElementsAre(HasSubstr("left out 'site'")));
}

TEST_F(OtherTools, AnArrayThatCannotBeReadIsNamed) {
  for (const std::string file : {"extras.npz", "extras.mat"}) {
    if (!is_left_out(file)) {
      EXPECT_THAT(dataset_of(file).warnings, ElementsAre(HasSubstr(file + ": left out 'Z'")));
    }
  }
}

TEST_F(OtherTools, AnyRunOfAGridsRowsCanBeRead) {
  if (is_left_out("grid-classic.nc")) {
    GTEST_SKIP() << "this build has no NetCDF";
  }
  const std::vector<double> table = load("clean.csv").values;
  const std::unique_ptr<Source> source =
      open_data("grid-classic.nc", {.sample_dims = {"time", "column"}});
  const std::vector<ColumnSlice> picks{{2, {0, 3}, 0}, {3, {0, 1}, 3}, {4, {0, 1}, 4}};
  for (size_t first = 0; first < 24; ++first) {
    for (size_t rows = 1; first + rows <= 24; ++rows) {
      std::vector<double> values(5 * rows);
      source->seek(first);
      source->read(picks, {values.data(), rows, 5});
      EXPECT_EQ(values, std::vector(&table[5 * first], &table[5 * first] + 5 * rows));
    }
  }
}

TEST_F(OtherTools, LibsvmFilesShareTheWidestWidth) {
  write_file("a.svm", "1 1:5\n");
  write_file("b.svm", "# a comment\n-1 qid:3 3:7 # another\n+1\n");
  EXPECT_THAT(values_of("[a.svm,b.svm]"), ElementsAre(5, 0, 0, 1, 0, 0, 7, -1, 0, 0, 0, 1));
}

TEST_F(OtherTools, PredictionsAreReadBackFromEveryFormat) {
  for (const std::string file : {"out.csv", "out.h5", "out.npy", "out.mat"}) {
    if (file != "out.mat" || !is_left_out("plain.mat")) {
      std::vector<double> values{1, 2, 3, 4, 5, 6.5};
      const std::unique_ptr<TableWriter> writer = create_table(file, {{{"größe"}, {"y"}}, {}});
      writer->write({values.data(), 1, 2});
      writer->write({&values[2], 2, 2});
      writer->commit();
      EXPECT_EQ(load(file).values, values) << file;
      EXPECT_EQ(load(file).schema.inputs[0].name, file == "out.npy" ? "data[0]" : "größe");
    }
  }
}

TEST_F(OtherTools, FilesThatMatlabSavedAreRead) {
  const char* samples = std::getenv("MLPTRAIN_SAMPLE_DATA");
  if (samples == nullptr || is_left_out("plain.mat")) {
    GTEST_SKIP() << "set MLPTRAIN_SAMPLE_DATA to a folder with SciPy's test matrices";
  }
  for (const char* version : {"6.1_SOL2", "6.5.1_GLNX86", "7.4_GLNX86"}) {
    EXPECT_THAT(
        values_of(fmt::format("{}/testmatrix_{}.mat", samples, version), {"data.samples=rows"}),
        ElementsAre(1, 2, 3, 4, 5, 2, 0, 0, 0, 0, 3, 0, 0, 0, 0));
  }
  const std::vector<float> row =
      values_of(fmt::format("{}/testhdf5_7.4_GLNX86.mat", samples), {"data.samples=rows"});
  ASSERT_EQ(row.size(), 9);
  for (size_t i = 0; i < row.size(); ++i) {
    EXPECT_NEAR(row[i], std::atan(1.0) * static_cast<double>(i), 1e-6);
  }
}

}  // namespace

}  // namespace mlptrain::test
