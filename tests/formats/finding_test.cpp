// Finding the table among whatever else a text file holds.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "data/survey.hpp"
#include "formats/open.hpp"
#include "support/files.hpp"

namespace mlptrain::test {
namespace {

using TableFinding = InScratchFolder;
using Texts = std::vector<std::string>;
using testing::IsEmpty;

struct FoundTable {
  Texts names;
  Texts units;
  std::vector<double> values;
  std::string lines;
  Texts warnings;
};

FoundTable find_in(const std::string& text, const ReadOptions& options = {}) {
  write_file("t.txt", text);
  const std::unique_ptr<Source> source = open_data("t.txt", options);
  FoundTable found;
  std::vector<ColumnSlice> picks;
  for (const Field& field : source->fields()) {
    picks.push_back({picks.size(), {0, 1}, picks.size(), field.is_text});
    found.names.push_back(field.name);
    found.units.push_back(field.unit);
  }
  std::vector<double> block(7 * picks.size());
  while (const size_t rows = source->read(picks, {block.data(), 7, picks.size()})) {
    std::copy_n(block.begin(), rows * picks.size(), std::back_inserter(found.values));
  }
  found.lines = source->line_use().value_or(LineUse{}).description();
  found.warnings = source->warnings();
  return found;
}

std::string refusal_of(const std::string& text, const ReadOptions& options = {}) {
  return input_error([&] { find_in(text, options); });
}

std::string copies_of(const std::string& line, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    text += line;
  }
  return text;
}

const std::string by_spaces = "1.5 -2.5 3.25\n4.5 5.5 -6.5\n7.5 8.5 9.5\n";
const std::string by_commas = "1.5,-2.5,3.25\n4.5,5.5,-6.5\n7.5,8.5,9.5\n";
const std::vector<double> table_values{1.5, -2.5, 3.25, 4.5, 5.5, -6.5, 7.5, 8.5, 9.5};

TEST_F(TableFinding, EveryWrappingGivesTheSameTable) {
  for (const std::string& text : Texts{
           "rig = 2\nspan = 1.5\nchord = 3\n\na b y\n" + by_spaces,
           "A four word title\na b y\n----- ----- -----\n" + by_spaces + "=====\nEnd of the run\n",
           "a b y\n3\n" + by_spaces, "! title\n! a  b  y\n" + by_spaces, "// a b y\n" + by_spaces,
           "# a b y\n# -----\n" + by_spaces, "\"title\"\n(\"a\" \"b\" \"y\")\n" + by_spaces,
           "[a b y]\n" + by_spaces,
           "TITLE = \"x\"\nVARIABLES = \"a\", \"b\", \"y\"\nZONE I=3\n" + by_spaces,
           "VARIABLES = \"a\"\n\"b\"\n\"y\"\nZONE I=3, F=POINT\n" + by_spaces,
           "# Columns: a b y\n# made today\n" + by_spaces,
           "@relation r\n@attribute a real\n@ATTRIBUTE 'b' real\n@attribute y real\n@data\n" +
               by_commas,
           "In,,Out\na,b,y\n" + by_commas + "\nEnd of export\nRows written: 3\n",
           "a,b,y\ns,m/s,N\n1.5,-2.5,3.25\nLog 2\na,b,y\ns,m/s,N\n4.5,5.5,-6.5\n7.5,8.5,9.5\n",
           "a\tb\ty\n1.5\t-2.5   3.25\n4.5\t5.5\t-6.5\n7.5 8.5\t9.5\n",
           "a b y\n1.5 (-2.5 3.25)\n4.5 (5.5 -6.5)\n7.5 ( 8.5 9.5 )\n",
           "a b y\n 1.5-2.5 3.25\n 4.5 5.5-6.50\n 7.5 8.5 9.50\n",
           "a b y\n 1.5 -2.5 3.25\n 4.5  5.5 -6.5\n 7.508.50 9.50\n",
           copies_of("Gain,1.5\n", 1000) + "a,b,y\n" + by_commas + copies_of("\n", 3)}) {
    SCOPED_TRACE(text.substr(0, 200));
    const FoundTable found =
        find_in(text.starts_with("Gain") ? text + copies_of(by_commas, 9) : text);
    EXPECT_THAT(found.names, ElementsAre("a", "b", "y"));
    EXPECT_EQ(std::vector(found.values.begin(), found.values.begin() + 9), table_values);
    EXPECT_EQ(found.values.size(), text.starts_with("Gain") ? 90 : 9);
    EXPECT_THAT(found.warnings, IsEmpty());
  }
}

TEST_F(TableFinding, NamesMayHoldSpacesAndUnitsAreKept) {
  for (const char* header : {"t (s)   v (m/s)   F x (N)\n", "% t (s)\tv (m/s)\tF x (N)\n"}) {
    EXPECT_THAT(find_in(header + by_spaces).names, ElementsAre("t (s)", "v (m/s)", "F x (N)"));
  }
  EXPECT_THAT(find_in("t (s) v [m s-1] F\n" + by_spaces).names,
              ElementsAre("t (s)", "v [m s-1]", "F"));
  for (const std::string& text :
       {"a b y\n[s] [m/s] (N)\n" + by_spaces, "# a b y\n# s m/s N\n" + by_spaces,
        "logger,7\na,b,y\ns,m/s,N\n,Avg,Avg\n" + by_commas}) {
    const FoundTable found = find_in(text);
    EXPECT_THAT(found.names, ElementsAre("a", "b", "y")) << text;
    EXPECT_THAT(found.units, ElementsAre("s", "m/s", "N")) << text;
  }
}

TEST_F(TableFinding, SaysWhichLinesItLeftOut) {
  const FoundTable found = find_in("Title\n10 20\nx = 1\na b y\n" + by_spaces +
                                   "WARNING: too hot\n" + by_spaces + "Total 1 2\n");
  EXPECT_EQ(found.values.size(), 18);
  EXPECT_EQ(found.lines, "names on line 4, rows on lines 5-11; not used: lines 1-3, 8, 12");
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("left out lines 2, 12, with numbers"),
                                          HasSubstr("left out line 8, as text between rows")));
  EXPECT_THAT(find_in("a b y\n4\n" + by_spaces).warnings,
              ElementsAre(HasSubstr("t.txt:2: left out this number")));
  // With rows after it, a label is a fault, which its reader will name.
  EXPECT_EQ(find_in("a,b,y\n" + by_commas + "Total,1,2\n" + by_commas).values.at(9), INFINITY);
  EXPECT_TRUE(std::isnan(find_in("a b y\n" + by_spaces + " 1.5******** 2.5\n").values.at(10)));
}

TEST_F(TableFinding, WhatOnlyLooksLikeAWrappingIsKept) {
  const std::vector<std::tuple<std::string, Texts, size_t>> files{
      {"a,b\n7,red\nA,red\nB,blue\nA,blue\n", {"a", "b"}, 4},
      {"a,b\n" + copies_of("7,x\n", 10) + copies_of("red,x\n", 30), {"a", "b"}, 40},
      {"a,b,c\n" + copies_of("u,v,x\n", 30) + copies_of("1,2,x\n", 10), {"a", "b", "c"}, 40},
      {"# IV curve\n# V A\n1 2\n3 4\n", {"V", "A"}, 2},
      {"# Airfoil polar\n# x/c y/c\n1 2\n3 4\n", {"x/c", "y/c"}, 2},
      {"x Re=100 Re=200\n" + by_spaces, {"x", "Re=100", "Re=200"}, 3},
      {"x: y:\n1 2\n3 4\n", {"x:", "y:"}, 2},
      {copies_of("0.5-1.0\t2\t3\n", 4), {"column1", "column2", "column3"}, 4},
      {"a,b\nc,d\na,b\ne,f\n", {"a", "b"}, 3},
      {"#YY MM wind\n20 1 MM\n20 2 3\n20 3 4\n", {"YY", "MM", "wind"}, 3},
      {"# t\t(x y)\n1\t(2 3)\n4\t(5 6)\n", {"t", "x", "y"}, 2},
      {"total cost\tb\n1 200\t3\n2 400\t5\n", {"total cost", "b"}, 2},
      {"a,b\n#DIV/0!,1\n2,3\n4,5\n", {"a", "b"}, 3},
      {"~A DEPT GR\n1 2\n3 4\n", {"DEPT", "GR"}, 2}};
  for (const auto& [text, names, rows] : files) {
    const FoundTable found = find_in(text);
    EXPECT_EQ(found.names, names) << text;
    EXPECT_EQ(found.values.size(), rows * names.size()) << text;
    EXPECT_THAT(found.warnings, IsEmpty()) << text;
  }
  EXPECT_EQ(find_in("a,b\n,\n1,2\n3,4\n", {.keeps_blank_rows = true}).values.size(), 6);
  EXPECT_THAT(refusal_of("force\n1,5\n2,25\n"), HasSubstr("data.decimal"));
  EXPECT_THAT(refusal_of("@attribute a real\n@data\n{0 1}\n{0 2}\n"), HasSubstr("sparse ARFF"));
}

TEST_F(TableFinding, WhatCouldBeReadInTwoWaysGetsAWarning) {
  const std::vector<std::pair<std::string, std::string>> files{
      {"a,b,y\nells,rods,stones\n" + by_commas, "t.txt:2: the names are taken from this line"},
      {"# a b y\n" + by_spaces + "# c d z\n" + by_spaces, "left out line 5, as text"},
      {"a b y\nStarting the run\n" + by_spaces, "If they are on line 1"},
      {"Run,Rig,Day\nt,m,V\n" + by_commas, "If they are on line 2"},
      {"20 2\n" + copies_of("0.5 1.5\n", 20), "t.txt:1: this row is read as a sample"}};
  for (const auto& [text, warning] : files) {
    EXPECT_THAT(find_in(text).warnings, ElementsAre(HasSubstr(warning)));
  }
}

TEST_F(TableFinding, OfTwoTablesTheKeysChoose) {
  const std::string first = "a b y\n" + by_spaces;
  const std::string same_width = first + "\nc d z\n" + by_spaces + by_spaces;
  EXPECT_THAT(refusal_of(same_width),
              AllOf(HasSubstr("t.txt:6: another table starts here, after the one on lines 2-4"),
                    HasSubstr("data.header_line")));
  const std::string narrower = first + "p q\n1 2\n3 4\n5 6\n";
  EXPECT_THAT(refusal_of(narrower), HasSubstr("two tables, on lines 2-4 and on lines 6-8"));
  EXPECT_THAT(refusal_of(first + "b a y\n" + by_spaces),
              HasSubstr("t.txt:5: the header of line 1"));

  EXPECT_EQ(find_in(same_width, {.header_line = 1}).values, table_values);
  EXPECT_EQ(find_in(same_width, {.last_line = 4}).values, table_values);
  const FoundTable second = find_in(same_width, {.first_line = 7, .last_line = 9});
  EXPECT_THAT(second.names, ElementsAre("c", "d", "z"));
  EXPECT_EQ(second.values, table_values);
  EXPECT_THAT(find_in(narrower, {.header_line = 5}).values, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(refusal_of(same_width, {.header_line = 5}), HasSubstr("t.txt:5 is blank"));
  EXPECT_THAT(refusal_of(first, {.first_line = 50}), HasSubstr("no table from line 50 on"));
  EXPECT_THAT(refusal_of(first, {.header_line = 3, .first_line = 2}), HasSubstr("not below"));
}

TEST_F(TableFinding, APreamblePastTheLimitNeedsAKey) {
  const std::string text = copies_of("gain = 1\n", 60'000) + "a b y\n" + by_spaces;
  EXPECT_THAT(refusal_of(text), HasSubstr("no table starts in its first 50,000 lines"));
  EXPECT_EQ(find_in(text, {.header_line = 60'001}).values, table_values);
  EXPECT_EQ(find_in(text.substr(9 * 50'000)).values, table_values);
}

TEST_F(TableFinding, RandomTablesInRandomWrappingsAreReadExactlyOrRefused) {
  const Texts preambles{"Wind tunnel run",
                        "Operator: none",
                        "alpha = 4.5",
                        "# a comment, with 2 commas,",
                        "",
                        "==========",
                        "Date;2020-01-31",
                        "Sample rate,100",
                        "step 12 of 40 done",
                        "% Version: 6.1",
                        "Channels\t4",
                        "one two",
                        "The quick brown fox ran"};
  const Texts footers{
      "End", "Rows written: 30", "Loop time of 1.25 on 1 procs for many steps", "-----", "# done",
      "",    "status = 0"};
  constexpr size_t trials = 600;
  size_t refused = 0;
  for (size_t seed = 0; seed < trials; ++seed) {
    std::mt19937_64 random(seed);
    const auto lines_from = [&](const Texts& lines, size_t most) {
      std::string text;
      for (size_t count = random() % most; count > 0; --count) {
        text += lines[random() % lines.size()] + '\n';
      }
      return text;
    };
    const std::string between = Texts{",", ";", "\t", " ", "   ", " | "}[random() % 6];
    Texts names{"time", "speed", "angle", "force", "p2", "Tw"};
    Texts units{"[s]", "[m/s]", "[deg]", "[N]", "[Pa]", "[K]"};
    names.resize(2 + random() % 5);
    units.resize(names.size());
    std::string header = fmt::format("{}\n", fmt::join(names, between));
    header += random() % 2 == 0 ? fmt::format("{}\n", fmt::join(units, between)) : "";
    header += random() % 4 == 0 ? "--------------\n" : "";
    std::string text = lines_from(preambles, seed % 20 == 0 ? 500 : 8) + header;
    std::vector<double> values;
    for (size_t rows = 5 + random() % (seed % 10 == 0 ? 600 : 30); rows > 0; --rows) {
      std::vector<double> row(names.size());
      std::ranges::generate(row, [&] { return static_cast<double>(random() % 4000) / 8 - 250; });
      values.insert(values.end(), row.begin(), row.end());
      text += fmt::format("{}\n", fmt::join(row, between));
      const size_t event = rows > 1 ? random() % 60 : 2;
      text += event == 0 ? header : event == 1 ? "Warning: slow convergence\n" : "";
    }
    text += lines_from(footers, 4);
    FoundTable found;
    if (input_error([&] { found = find_in(text); }) != "no error" ||
        std::ranges::count(found.values, INFINITY) > 0) {
      ++refused;
    } else {
      ASSERT_EQ(found.names, names) << text;
      ASSERT_EQ(found.values, values) << text;
    }
  }
  EXPECT_LT(refused, trials / 20);
}

}  // namespace
}  // namespace mlptrain::test
