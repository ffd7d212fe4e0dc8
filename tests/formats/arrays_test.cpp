#include <cmath>

#include "dataset/dataset.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"

namespace mlptrain::test {
namespace {

using Hdf5 = InScratchFolder;
using Idx = InScratchFolder;

TEST_F(Hdf5, FlattensArraysAndTakesTheLastAsTheTarget) {
  write_arrays("d.h5", {{"x", {2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8}}, {"y", {2}, {9, 10}}});
  const Loaded loaded = load("d.h5");
  EXPECT_THAT(loaded.values, ElementsAre(1, 2, 3, 4, 9, 5, 6, 7, 8, 10));
  EXPECT_THAT(loaded.schema.inputs, ElementsAre(Variable{"x", 4}));
}

TEST_F(Hdf5, SplitsOneArrayAndPicksByPathOrElement) {
  write_arrays("one.h5", {{"table", {3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9}}});
  EXPECT_THAT(names_of(load("one.h5").schema.targets), ElementsAre("table[2]"));
  EXPECT_THAT(load("one.h5", {}, {"table[0]"}).values, ElementsAre(2, 3, 1, 5, 6, 4, 8, 9, 7));

  write_arrays("d.h5",
               {{"train/x", {2, 2}, {1, 2, 3, 4}}, {"train/y", {2}, {5, 6}}, {"z", {1}, {0}}});
  EXPECT_THAT(load("d.h5", {"/train/x[1]"}, {"train/y"}).values, ElementsAre(2, 5, 4, 6));
  EXPECT_THAT(input_error([] { load("d.h5"); }), HasSubstr("'train/x' has 2 rows, but 'z' has 1"));
  EXPECT_THAT(input_error([] { load("d.h5", {}, {"train/v"}); }), HasSubstr("Did you mean"));
}

TEST_F(Hdf5, NamesTheRowOfANaNAndRefusesDamage) {
  write_arrays("d.h5", {{"x", {2, 2}, {1, 2, 3, NAN}}, {"y", {2}, {5, 6}}});
  EXPECT_THAT(input_error([] { load("d.h5"); }), HasSubstr("d.h5, row 2: column 'x[1]' is NaN"));
  write_file("cut.h5", read_file("d.h5").substr(0, 700));
  EXPECT_THAT(input_error([] { load("cut.h5"); }), HasSubstr("damaged or incomplete"));
}

TEST_F(Hdf5, RefusesMoreRowsThanMemoryHoldsBeforeReadingAny) {
  write_arrays("d.h5", {{"x", {1'000'000'000'000, 9}, {}}});
  EXPECT_THAT(input_error([] { load_dataset(parse_config("data.file = 'd.h5'", "c.toml", {})); }),
              HasSubstr("1,000,000,000,000 rows of 9 columns need 36 TB"));
}

const std::string images(
    "\0\0\x08\3"
    "\0\0\0\2"
    "\0\0\0\1"
    "\0\0\0\2"
    "\1\2\3\xFF",
    20);
const std::string labels(
    "\0\0\x0B\1"
    "\0\0\0\2"
    "\1\0\xFF\xFE",
    12);

TEST_F(Idx, ReadsBigEndianArraysWithOrWithoutGzip) {
  write_gzip("images", images);
  write_file("labels", labels);
  EXPECT_THAT(load("images", {}, {}, "labels").values, ElementsAre(1, 2, 256, 3, 255, -2));
}

TEST_F(Idx, RefusesFilesThatAreCutOrDoNotMatch) {
  const auto error = [] { return input_error([] { load("images", {}, {}, "labels"); }); };
  write_file("labels", labels);
  write_file("images", images.substr(0, 19));
  EXPECT_THAT(error(), HasSubstr("images: it ends before the data"));
  write_gzip("images", images);
  write_file("images", read_file("images").substr(0, 25));
  EXPECT_THAT(error(), HasSubstr("gzip data is cut short"));
  write_file("images", images);
  write_file("labels", "y\n1\n2\n3\n");
  EXPECT_THAT(error(), HasSubstr("images: it has 2 rows, but labels has more"));
}

}  // namespace
}  // namespace mlptrain::test
