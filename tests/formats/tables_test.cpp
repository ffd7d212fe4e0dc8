#include <fmt/format.h>

#include "dataset/dataset.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"

namespace mlptrain::test {
namespace {

using Tables = InScratchFolder;

TEST_F(Tables, ATargetsFileMustNameItsRowsAsTheInputsDo) {
  const auto values = [](const std::string& inputs, const std::string& targets) {
    write_file("x.csv", inputs);
    write_file("y.csv", targets);
    return load("x.csv", {"a"}, {}, "y.csv").values;
  };
  const auto error = [&](const std::string& inputs, const std::string& targets) {
    return input_error([&] { values(inputs, targets); });
  };
  EXPECT_THAT(values("id,a\n7,1\n8,2\n", "y,ID\n10,7.0\n20,8\n"), ElementsAre(1, 10, 2, 20));
  EXPECT_THAT(
      error("id,a\n7,1\n8,2\n9,3\n", "y,id\n10,7\n30,9\n20,8\n"),
      HasSubstr("y.csv:3: 'id' is '9' here, but '8' in the same row of the inputs (x.csv:3)"));
  EXPECT_THAT(values("a,part\n1,p\n2,q\n", "part,y\np,10\nq,20\n"), ElementsAre(1, 10, 2, 20));
  EXPECT_THAT(error("a,part\n1,p\n2,q\n", "part,y\nq,20\np,10\n"), HasSubstr("'part' is 'q'"));
  EXPECT_THAT(values(",a\n5,1\n3,2\n", ",y\n5,10\n3,20\n"), ElementsAre(1, 10, 2, 20));
  EXPECT_THAT(error(",a\n5,1\n3,2\n", ",y\n3,20\n5,10\n"), HasSubstr("the index is '3'"));
  // A state and the next one share all their names.
  EXPECT_THAT(values("a,b\n1,2\n", "a,b\n3,4\n"), ElementsAre(1, 3, 4));

  write_arrays("x.h5", {{"id", {2}, {7, 8}}, {"x", {2}, {1, 2}}});
  write_arrays("y.h5", {{"id", {2}, {8, 7}}, {"y", {2}, {20, 10}}});
  EXPECT_THAT(input_error([] { load("x.h5", {}, {}, "y.h5"); }),
              HasSubstr("y.h5, row 1: 'id' is '8'"));
}

TEST_F(Tables, AClosingRowOfTotalsGetsAWarning) {
  for (const size_t rows : {10, 3000}) {
    const auto warnings = [&](const std::string& first_name, const std::string& closing) {
      std::string text = fmt::format("name,a,y\n{},2,0.5\n", first_name);
      for (size_t row = 1; row < rows; ++row) {
        text += "good,2,0.5\n";
      }
      write_file("t.csv", text + closing);
      return load_dataset(parse_config("data.file = 't.csv'", "c.toml", {})).warnings;
    };
    const std::string place = fmt::format("t.csv:{}: this row ", rows + 2);
    EXPECT_THAT(warnings("bad", "TOTAL:,1,1\nMean,2,0.5\n"),
                ElementsAre(HasSubstr(place + "is labelled 'TOTAL:'")));
    EXPECT_THAT(warnings("bad", fmt::format("all,{},{}\n", 2 * rows, rows / 2)),
                ElementsAre(HasSubstr(place + "holds the sums")));
    EXPECT_THAT(warnings("average", "average,3,1\n"), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace mlptrain::test
