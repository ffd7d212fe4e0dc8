#include <fmt/format.h>

#include <random>

#include "data/survey.hpp"
#include "formats/files.hpp"
#include "formats/open.hpp"
#include "formats/table_writer.hpp"
#include "support/files.hpp"
#include "support/networks.hpp"

namespace mlptrain::test {
namespace {

using Csv = InScratchFolder;

const std::vector<double> clean_values{1.5, -2, 300, 0.25, 5, -6.125, 7, 1e-3, 9};

Loaded load_text(const std::string& text, const std::vector<std::string>& inputs = {}) {
  write_file("t.csv", text);
  return load("t.csv", inputs);
}

std::string error_in(const std::string& text) {
  return input_error([&] { load_text(text); });
}

std::string utf16(const std::string& ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char letter : ascii) {
    bytes += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  }
  return bytes;
}

TEST_F(Csv, EveryUsualFormGivesTheSameTable) {
  const std::string body = "1.5,-2,300\n0.25,5,-6.125\n7,0.001,9\n";
  const std::string clean = "a,b,y\n" + body;
  const std::vector<std::string> forms{
      clean,
      clean.substr(0, clean.size() - 1),
      "\xEF\xBB\xBF" + clean,
      utf16(clean, false),
      utf16(clean, true),
      "a,b,y\r\n1.5,-2,300\r\n0.25,5,-6.125\r\n7,0.001,9\r\n\x1A",
      "a,b,y\r1.5,-2,300\r0.25,5,-6.125\r7,0.001,9\r",
      "a;b;y\n1,5;-2;300\n0,25;5;-6,125\n7;0,001;9\n",
      "sep=;\na;b;y\n1.5;-2;300\n0.25;5;-6.125\n7;1e-3;9\n",
      "a\tb\ty\n1,5\t-2\t300\n0,25\t5\t-6,125\n7\t0,001\t9\n",
      "  a     b    y\n  1.5  -2    3.0D+02\n  .25  +5   -6.125\n  7.    1.0d-3 9  \n",
      "a | b | y\n1.5 | -2 | 300\n0.25 | 5 | -6.125\n7 | 0.001 | 9\n",
      "\"a\", \"b\", \"y\"\n\"1,5\", \"\u22122\", "
      "\"300\"\n\"0,25\",\"5\",\"-6,125\"\n7,\"0,001\",9\n",
      "Test rig 4, second day\nMeasured data\n\n" + clean,
      "Results,,\n,,\n" + clean + ",,\n,,\n",
      "# made by a solver\n% and a script\na,b,y\n1.5,-2,300\n\n# a, b, "
      "c\n0.25,5,-6.125\n7,0.001,9\n",
      "# a,b,y\n" + body,
      "a,b,y,\n1.5,-2,300,\n0.25,5,-6.125,\n7,0.001,9,\n",
      ",a,b,y\n0,1.5,-2,300\n1,0.25,5,-6.125\n2,7,0.001,9\n",
      "\"a\" \"b\" \"y\"\n\"1\" 1.5 -2 300\n\"2\" 0.25 5 -6.125\n\"3\" 7 0.001 9\n",
  };
  for (const std::string& form : forms) {
    SCOPED_TRACE(form);
    const Loaded loaded = load_text(form);
    EXPECT_EQ(loaded.values, clean_values);
    EXPECT_THAT(names_of(loaded.schema.inputs), ElementsAre("a", "b"));
    EXPECT_THAT(names_of(loaded.schema.targets), ElementsAre("y"));
  }
  write_gzip("packed", clean);
  EXPECT_EQ(load("packed").values, clean_values);
  EXPECT_EQ(load_text(body).values, clean_values);
  EXPECT_FALSE(load_text(body).schema.has_header);
}

// The first rows settle the dialect, and only later ones can take the fast way.
TEST_F(Csv, LongFilesInEveryFormGiveTheSameNumbers) {
  std::mt19937_64 random(3);
  std::vector<double> expected(3000);
  for (double& value : expected) {
    value = std::stod(
        fmt::format("{}e-{}", static_cast<std::int64_t>(random()) >> random() % 64, random() % 19));
  }
  const auto text_of = [&](const char* between, const char* end, char mark, const auto& spell) {
    std::string text = fmt::format("a{0}b{0}y{1}", between, end);
    for (size_t i = 0; i < expected.size(); ++i) {
      std::string number = spell(expected[i]);
      std::replace(number.begin(), number.end(), '.', mark);
      text += number + (i % 3 == 2 ? end : between);
    }
    return text;
  };
  const auto shortest = [](double value) { return fmt::format("{}", value); };
  const auto fortran = [](double value) {
    std::string text = fmt::format("{:25.16E}", value);
    return text.replace(text.find('E'), 1, "D");
  };
  for (const std::string& text :
       {text_of(",", "\n", '.', shortest), text_of(", ", ",\r\n", '.', shortest),
        text_of(";", "\r", ',', shortest), text_of("\t", "\n\n", ',', shortest),
        text_of("  ", " \n", '.', shortest), text_of(" ", "\n", '.', fortran)}) {
    EXPECT_EQ(load_text(text).values, expected) << text.substr(0, 200);
  }
}

TEST_F(Csv, AKeySettlesWhatTheFileDoesNot) {
  const auto read = [](const std::string& text, const ReadOptions& options) {
    write_file("t.csv", text);
    std::vector<double> values(4);
    open_data("t.csv", options)
        ->read(std::vector<ColumnSlice>{{0, {0, 1}, 0}, {1, {0, 1}, 1}}, {values.data(), 2, 2});
    return values;
  };
  const std::string grouped = "a\tb\n1,234\t5\n2,000\t6\n";
  EXPECT_THAT(error_in(grouped), HasSubstr("data.decimal"));
  EXPECT_THAT(read(grouped, {.decimal = ','}), ElementsAre(1.234, 5, 2, 6));
  EXPECT_THAT(read(grouped, {.decimal = '.'}), ElementsAre(1234, 5, 2000, 6));
  EXPECT_THAT(read("a;b\n1.234.567,5;1\n2;3\n", {.decimal = ','}), ElementsAre(1234567.5, 1, 2, 3));
  EXPECT_THAT(read("400,500\n1,2\n3,4\n", {.header = true}), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(read("1,5 2,5\n3,5 4,5\n", {.delimiter = ' '}), ElementsAre(1.5, 2.5, 3.5, 4.5));
  EXPECT_THAT(read("1.5-100 2\n3 4\n", {}), ElementsAre(1.5e-100, 2, 3, 4));
}

TEST_F(Csv, TellsCategoriesFromMeasurementsAndDates) {
  std::string text = "doors,band,length,level,day,name,y\n";
  for (int row = 0; row < 100; ++row) {
    text += fmt::format("{} doors,{}-{},{}.5 mm,{},2020-01-{:02},n{},1\n", 2 + row % 3, row % 20,
                        row % 20 + 9, row % 30, row % 3 > 0 ? "<0.5" : std::to_string(row),
                        1 + row % 25, row);
  }
  write_file("t.csv", text);
  std::string kinds;
  const std::unique_ptr<Source> source = open_data("t.csv");
  for (const Field& field : source->fields()) {
    kinds += field.is_identifier ? 'i' : field.is_text ? 't' : 'n';
  }
  EXPECT_EQ(kinds, "ttnniin");
}

TEST_F(Csv, TheColumnNumbersOfPandasAreNoData) {
  EXPECT_THAT(load_text("0,1,2\n1.0,2.0,3.0\n1.5,2.0,3.0\n4.0,5.0,6.0\n").values,
              testing::SizeIs(9));
  EXPECT_THAT(error_in("0,1\n1.0,2.0\n1.5,2.0\n4.0,5.0\n"), HasSubstr("data.header"));
  EXPECT_THAT(load_text("0,1\n0.5,2\n1,3\n1.5,4\n").values, testing::SizeIs(8));
}

TEST_F(Csv, TheFirstRowIsNeverLostOrGainedInSilence) {
  EXPECT_THAT(error_in("1.5,,\n1,2,3\n4,5,6\n"), HasSubstr("t.csv:1: column 'column2' is empty"));
  EXPECT_THAT(error_in("1,inf,3\n4,5,6\n"), HasSubstr("t.csv:1: column 'column2' holds 'inf'"));
  EXPECT_THAT(error_in("land,2019,2020,2021\nx,1,2,4\nz,3,5,6\n"), HasSubstr("data.header"));
  EXPECT_THAT(error_in("400,402.5,405,407.5\n1,2,4,3\n"), HasSubstr("data.header"));
  EXPECT_THAT(load_text("100,101,102\n101,102,103\n").values, testing::SizeIs(6));
  EXPECT_THAT(load_text("2024,,\na,b,y\n1,2,3\n").values, ElementsAre(1, 2, 3));
}

TEST_F(Csv, ASemicolonInsideCellsIsOnlyALetter) {
  write_file("t.csv", "a,tags;notes,y\n1,red;big,2\n3,blue;small,4\n");
  EXPECT_THAT(load("t.csv", {"a"}).values, ElementsAre(1, 2, 3, 4));
}

TEST_F(Csv, FindsTheHeaderThoughMostRowsEndInAGap) {
  write_file("t.csv", "a,b,note\n1,2,x\n3,4,\n5,6,\n7,8,\n");
  EXPECT_THAT(load("t.csv", {"a"}, {"b"}).values, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
}

TEST_F(Csv, KeepsOddNamesAndIgnoresColumnsThatAreNotUsed) {
  const Loaded loaded = load_text(
      "note,\"T \"\"in\"\",\n\xB0"
      "C\",\x80,y\n\"a, b\",1,2,3\n5\" pipe,4,5,6\n#7,7,8,9\n",
      {" t \"IN\", °c", "€"});
  EXPECT_THAT(names_of(loaded.schema.inputs), ElementsAre("T \"in\", °C", "€"));
  EXPECT_THAT(loaded.values, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
}

TEST_F(Csv, AFileHasOneEncoding) {
  const auto first_name = [](const std::string& text) {
    return load_text(text).schema.inputs.at(0).name;
  };
  EXPECT_EQ(first_name("\xC3\xA9,y\n1,2\n"), "é");
  EXPECT_EQ(first_name("\xC3\xA9,y\xB0\n1,2\n"), "Ã©");
  EXPECT_EQ(first_name("\xEF\xBB\xBF\xC3\xA9,y\xB0\n1,2\n"), "é");
  EXPECT_EQ(first_name("x\x81\x80,y\n1,2\n"), "x?€");
  EXPECT_THAT(error_in(utf16("a,y\n1,2\n", false).substr(2)), HasSubstr("byte-order mark"));
}

TEST_F(Csv, BytesOfAnotherEncodingGiveOneWarning) {
  const auto warnings_of = [](const std::string& text) {
    write_file("t.csv", text);
    const std::unique_ptr<Source> source = open_data("t.csv");
    survey(*source);
    return source->warnings();
  };
  std::string utf8 = "town,y\nOrléans,1\nwho?,2\n";
  for (int row = 0; row < 50'000; ++row) {  // Past the block that decides the encoding.
    utf8 += "Paris,3\n";
  }
  EXPECT_THAT(warnings_of(utf8), testing::IsEmpty());
  EXPECT_THAT(warnings_of(utf8 + "M\xFCnster,4\nM\xF6nster,5\n"),
              ElementsAre(testing::AllOf(HasSubstr("t.csv:50004: the file is read as UTF-8"),
                                         HasSubstr("Save the file in one encoding"))));
  EXPECT_THAT(warnings_of("town,y\nM\xFCnster,4\n"),
              ElementsAre(AllOf(HasSubstr("read as Windows-1252"), HasSubstr("data.encoding"))));
  EXPECT_THAT(warnings_of("x\x81,y\n1,2\n"),
              ElementsAre(HasSubstr("t.csv:1: the file is read as Windows-1252")));
  EXPECT_THAT(warnings_of("a 1:2\nb\x81 1:3\n"), ElementsAre(HasSubstr("t.csv:2: ")));
}

TEST_F(Csv, ACharacterMayLieAcrossTwoChunksOrEndTheFile) {
  constexpr size_t chunk = 1 << 18;
  const auto decoded = [](const std::string& bytes) {
    write_file("t.txt", bytes);
    return read_text_file("t.txt", SIZE_MAX);
  };
  for (size_t before = chunk - 4; before <= chunk; ++before) {
    const std::string lines = "a\n" + std::string(before - 2, 'b');
    for (const std::string end : {"", "c"}) {
      const auto with = [&](const char* letter) { return (lines + letter).append(end); };
      EXPECT_TRUE(decoded(with("😀")) == with("😀") + '\n') << before;
      EXPECT_TRUE(decoded(with("\xE9")) == with("é") + '\n') << before;
    }
    const std::string half = lines.substr(0, before - chunk / 2);
    EXPECT_TRUE(decoded(utf16(half, true) + std::string("\xD8\x3D\xDE\0\xDE\0\0c", 8)) ==
                half + "😀?c\n")
        << before;
  }
}

TEST_F(Csv, RandomNumbersComeBackExactlyAcrossManyBlocks) {
  std::mt19937_64 random(1);
  std::vector<double> expected;
  std::string text = "a,b,c,d,y\r\n";
  for (size_t i = 1; i <= 200'000; ++i) {
    expected.push_back(std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())),
                                  -static_cast<int>(random() % 120)));
    text += fmt::format("{}{}", expected.back(), i % 5 == 0 ? "\r\n" : ",");
  }
  EXPECT_EQ(load_text(text).values, expected);
  EXPECT_THAT(error_in(text + "1,2\r\n"), HasSubstr("t.csv:40002:"));
}

TEST_F(Csv, NamesTheLineAndCauseOfEveryFault) {
  const std::vector<std::pair<std::string, std::string>> faults{
      {"a,b,y\n1,2,3\n4,5\n7,8,9\n",
       "t.csv:3: this row has 2 columns, but the header on line 1 has 3"},
      {"a,b,y\n1,2,3,4\n4,5,6\n7,8,9\n", "t.csv:2: this row has 4 columns"},
      {"a,y\n1,2,3\n4,5,6\n", "t.csv:2: this row has 3 columns"},
      {"1,2\n4,5,6\n7,8,9\n", "t.csv:2: this row has 3 columns, but line 1 has 2"},
      {"a,b,y\n1,2,3\n\n4,five,6\n", "t.csv:4: column 'b' holds 'five', which is not a number"},
      {"a,b,y\n1,2,3\n4,NaN,6\n", "t.csv:3: column 'b' holds 'NaN'"},
      {"a,b,y\n1,2,3\n4,5,-inf\n", "t.csv:3: column 'y' holds '-inf'"},
      {"a,b,y\n1,2,3\n4,5,\n", "t.csv:3: column 'y' is empty"},
      {"a,b,y\n1,2,3\n#N/A,5,6\n", "t.csv:3: column 'a' holds '#N/A'"},
      {"a,b,y\n1,2,3\n4,5e300,6\n", "t.csv:3: column 'b' is 5e+300, which is too large"},
      {"a,b,y\n1,2,3\n4,\"1,234\",6\n", "t.csv:3: column 'b' holds '1,234'"},
      {"a;b;y\n1,5;2;3\n4;1.234;6\n", "t.csv:3: column 'b' holds '1.234'"},
      {"a,b,y\n1,2,cat\n", "cross_entropy"},
      {"a,b,y\n1,\"2,3\n4,5,6\n", "t.csv:2: a quote opens here"},
      {"a,a,y\n1,2,3\n", "columns 1 and 2 are both named 'a'"},
      {"a,b,y\n", "t.csv: it has no rows"},
      {"", "t.csv: it holds no table"},
      {"y\n1\n2\n", "no column is left as an input"},
      {std::string("\x7F"
                   "ELF\2\1\1\0\0\0",
                   10),
       "t.csv: this is not a text file"},
      {std::string("PK\3\4\x14\0", 6), "ZIP archive is cut short"},
      {"ARROW1", "pandas.read_feather"},
      {"# Created by Octave 7\n1 2\n", "save -v7"},
  };
  for (const auto& [text, message] : faults) {
    EXPECT_THAT(error_in(text), HasSubstr(message)) << text;
  }
}

TEST_F(Csv, RefusesWhatIsPastItsLimits) {
  std::string wide;
  for (size_t column = 0; column <= most_columns; ++column) {
    wide += "1,";
  }
  EXPECT_THAT(error_in(wide + "\n"), HasSubstr("over 1,048,576 columns"));
  wide.resize(65'000'000, '1');
  EXPECT_THAT(error_in(wide), HasSubstr("t.csv:1: the line is longer than 64 MB"));
}

TEST_F(Csv, RandomDamageIsReadOrRefusedButNeverWorse) {
  std::mt19937_64 random(2);
  const std::string alphabet = ",;\t \"\r\n#%.-eD01a\xFF";
  size_t refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = "a,b,y\n1.5,-2,300\n0.25,5,-6.125\n";
    for (size_t edits = 1 + random() % 8; edits > 0 && !text.empty(); --edits) {
      text.replace(random() % text.size(), random() % 4, random() % 3,
                   alphabet[random() % alphabet.size()]);
    }
    refused += error_in(text) == "no error" ? 0 : 1;
  }
  EXPECT_GT(refused, 100);
  EXPECT_LT(refused, 1950);
}

TEST(CsvCell, StaysText) {
  EXPECT_EQ(csv_cell("plain"), "plain");
  EXPECT_EQ(csv_cell("-1"), "-1");
  EXPECT_EQ(csv_cell("a,\"b\""), R"("a,""b""")");
  EXPECT_EQ(csv_cell("=SUM(A1)"), R"x("'=SUM(A1)")x");
}

}  // namespace
}  // namespace mlptrain::test
