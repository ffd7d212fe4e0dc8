// Files that hold different variables of the same rows, and predictions as NetCDF.

#include <fmt/format.h>

#include <set>

#include "support/tables.hpp"

#ifndef MLPTRAIN_WITHOUT_NETCDF
#include <netcdf.h>
#endif

namespace mlptrain::test {
namespace {

using SeveralFiles = InScratchFolder;

TEST_F(SeveralFiles, TablesJoinByColumnsIfWhatTheyShareAgrees) {
  const auto write = [](const char* file, const char* header, size_t rows,
                        const std::vector<size_t>& columns) {
    write_rows(file, header, rows, [&](size_t row) {
      Dice dice(row);
      const std::vector all{static_cast<double>(row), dice.uniform(), dice.uniform(),
                            dice.uniform()};
      std::vector<double> some(columns.size());
      std::ranges::transform(columns, some.begin(), [&](size_t column) { return all[column]; });
      return some;
    });
  };
  write("all.csv", "time,a,b,y", 50, {0, 1, 2, 3});
  write("left.csv", "time,a", 50, {0, 1});
  write("right.csv", "b,time,y", 50, {2, 0, 3});
  write_file("c.toml", "data.file = 'all.csv'\ntrain.steps = 20\n");
  succeed(training("c.toml", "one"));
  succeed({"convert", "right.csv", "-o", "right.h5"});
  const auto joined = [](const char* right) {
    return training("c.toml", "two",
                    {fmt::format("data.file=[left.csv,{}]", right), "data.combine=columns"}) +
           Words{"--fresh"};
  };
  for (const char* right : {"right.csv", "right.h5"}) {
    succeed(joined(right));
    EXPECT_EQ(weights_of("two"), weights_of("one"));
    EXPECT_EQ(evaluation("two", {right, "left.csv"}), evaluation("one", {"all.csv"}));
  }
  write("short.csv", "b,y", 49, {2, 3});
  write("moved.csv", "b,time,y", 50, {2, 1, 3});
  EXPECT_THAT(refusal(joined("short.csv"), 2),
              HasSubstr("short.csv: it has fewer rows than left.csv"));
  EXPECT_THAT(refusal(joined("moved.csv")),
              AllOf(HasSubstr("moved.csv:2: 'time' is"), HasSubstr("but '0' in left.csv:2")));
}

#ifndef MLPTRAIN_WITHOUT_NETCDF

struct GridVariable {
  std::string name;
  Words dims;
  std::function<double(size_t)> value;
};

class NetcdfFiles : public InScratchFolder {
 protected:
  NetcdfFiles() {
    write("state.nc",
          {time_, level_, {"heat", {"site", "time"}, [](size_t i) { return heat(i % 5, i / 5); }}});
    write("surface.nc",
          {{"lat", {"site"}, [](size_t site) { return 0.1 * static_cast<double>(site); }}});
    write("flux.nc", {time_, {"flux", {"time", "site", "level"}, flux}});
    write_file("c.toml",
               "[data]\nfile = ['state.nc', 'surface.nc', 'flux.nc']\ncombine = 'columns'\n"
               "sample_dims = ['time', 'site']\n[validation]\ngroups = 'site'\nfraction = 0.25\n"
               "[model]\nhidden = []\n[optimizer]\nname = 'lm'\n");
  }

  static double heat(size_t time, size_t site) { return Dice(8 * time + site).uniform(); }
  static double flux(size_t i) {
    return heat(i / 24, i / 3 % 8) * static_cast<double>(1 + i % 3) +
           0.1 * static_cast<double>(i / 3 % 8);
  }

  static void write(const char* path, const std::vector<GridVariable>& variables,
                    size_t sites = 8) {
    const std::map<std::string, size_t> sizes{{"time", 5}, {"site", sites}, {"level", 3}};
    int file = 0;
    ASSERT_EQ(nc_create(path, NC_NETCDF4, &file), NC_NOERR);
    for (const GridVariable& variable : variables) {
      std::vector<int> dims;
      std::vector<double> values(1);
      for (const std::string& dim : variable.dims) {
        nc_def_dim(file, dim.c_str(), sizes.at(dim), nullptr);
        nc_inq_dimid(file, dim.c_str(), &dims.emplace_back());
        values.resize(values.size() * sizes.at(dim));
      }
      std::ranges::generate(values, [&, i = size_t{0}]() mutable { return variable.value(i++); });
      int id = 0;
      nc_def_var(file, variable.name.c_str(), variable.name == "time" ? NC_INT64 : NC_DOUBLE,
                 static_cast<int>(dims.size()), dims.data(), &id);
      nc_put_att_text(file, id, "units", 5, "hours");
      ASSERT_EQ(nc_put_var_double(file, id, values.data()), NC_NOERR);
    }
    nc_close(file);
  }

  // Gives a file's sites names, as strings or as characters, and its times an epoch.
  static void annotate(const char* path, const std::string& sites, nc_type type,
                       const std::string& units, const std::string& calendar = "standard") {
    int file = 0;
    int id = 0;
    std::array<int, 2> dims{};
    ASSERT_EQ(nc_open(path, NC_WRITE, &file), NC_NOERR);
    nc_inq_varid(file, "time", &id);
    nc_put_att_text(file, id, "units", units.size(), units.data());
    nc_put_att_text(file, id, "calendar", calendar.size(), calendar.data());
    nc_inq_dimid(file, "site", dims.data());
    nc_def_dim(file, "letters", 2, &dims[1]);
    nc_def_var(file, "station", type, type == NC_CHAR ? 2 : 1, dims.data(), &id);
    for (size_t site = 0; site < sites.size(); ++site) {
      const std::string name = sites.substr(site, 1);
      const char* text = name.c_str();
      const std::array<size_t, 2> place{site, 0};
      ASSERT_EQ(type == NC_CHAR ? nc_put_var1_text(file, id, place.data(), text)
                                : nc_put_var1_string(file, id, place.data(), &text),
                NC_NOERR);
    }
    nc_close(file);
  }

  // A variable's dimensions, and its values.
  static std::pair<Words, std::vector<double>> read(const char* path, const char* name) {
    int file = 0;
    int id = 0;
    int rank = 0;
    std::array<int, 8> dims{};
    EXPECT_EQ(nc_open(path, NC_NOWRITE, &file), NC_NOERR);
    EXPECT_EQ(nc_inq_varid(file, name, &id), NC_NOERR) << name;
    nc_inq_var(file, id, nullptr, nullptr, &rank, dims.data(), nullptr);
    std::pair found(Words(), std::vector<double>(1));
    for (const int dim : std::span(dims).first(rank)) {
      std::array<char, NC_MAX_NAME + 1> text{};
      size_t size = 0;
      nc_inq_dim(file, dim, text.data(), &size);
      found.first.emplace_back(text.data());
      found.second.resize(found.second.size() * size);
    }
    nc_get_var_double(file, id, found.second.data());
    nc_close(file);
    return found;
  }

  const GridVariable time_{"time", {"time"}, [](size_t i) { return 6 * static_cast<double>(i); }};
  const GridVariable level_{
      "level", {"level"}, [](size_t i) { return 1000 / static_cast<double>(1 + i); }};
};

TEST_F(NetcdfFiles, JoinSplitByADimensionAndGetPredictionsOnTheirOwnGrid) {
  for (const char* setting : {"data.shards=2", "data.shards=1"}) {
    succeed(training("c.toml", "run", {setting}) + Words{"--fresh"});
    const auto score = summary_of("run");
    EXPECT_EQ(score["validation"]["rows"], 10);
    std::set<size_t> sites;
    for (const auto& output : score["outputs"]) {
      std::ranges::for_each(output["worst_rows"], [&](const nlohmann::json& row) {
        sites.insert(row["row"].get<size_t>() % 8);
      });
    }
    EXPECT_EQ(sites.size(), 2);
  }
  succeed({"predict", "run", "surface.nc", "state.nc", "-o", "out.nc", "--jacobian", "--interval",
           "0.8"});
  const auto [dims, values] = read("out.nc", "flux");
  EXPECT_THAT(dims, ElementsAre("time", "site", "level"));
  EXPECT_THAT(values,
              testing::Pointwise(testing::DoubleNear(1e-5), read("flux.nc", "flux").second));
  EXPECT_EQ(read("out.nc", "flux_high").first, dims);
  EXPECT_EQ(read("out.nc", "time"), read("state.nc", "time"));
  EXPECT_EQ(read("out.nc", "level"), read("state.nc", "level"));
  EXPECT_NEAR(read("out.nc", "dflux_dheat").second.at(5), 3, 1e-5);
  EXPECT_THAT(read_file("out.nc"), HasSubstr("hours"));

  write_file("rows.csv", "heat,lat\n1,0\n0,1\n");
  succeed({"predict", "run", "rows.csv", "-o", "rows.nc"});
  EXPECT_THAT(read("rows.nc", "flux"),
              testing::Pair(ElementsAre("row", "level"),
                            testing::Pointwise(testing::DoubleNear(1e-5), {1, 2, 3, 1, 1, 1})));
}

TEST_F(NetcdfFiles, ThatDisagreeAreRefused) {
  EXPECT_THAT(refusal(training("c.toml", "run", {"validation.groups=depth"})),
              HasSubstr("data.sample_dims"));
  write("flux.nc", {{"time", {"time"}, [](size_t i) { return static_cast<double>(i); }},
                    {"flux", {"time", "site", "level"}, flux}});
  EXPECT_THAT(refusal(training("c.toml", "run"), 2),
              HasSubstr("flux.nc: value 2 of 'time' is 1, but 6 in state.nc"));
  write("flux.nc", {time_, {"flux", {"time", "site", "level"}, flux}}, 7);
  EXPECT_THAT(refusal(training("c.toml", "run")),
              HasSubstr("flux.nc: the dimension 'site' is 7 long, but 8"));
}

TEST_F(NetcdfFiles, MustAgreeOnTheirLabelsAndEpochsButNotOnSpelling) {
  annotate("state.nc", "abcdefgh", NC_STRING, "hours since 2020-01-01");
  const auto with_flux = [&](const char* sites, const char* units, const char* calendar) {
    write("flux.nc", {time_, {"flux", {"time", "site", "level"}, flux}});
    annotate("flux.nc", sites, NC_CHAR, units, calendar);
    return training("c.toml", "run", {"train.steps=1"});
  };
  EXPECT_THAT(refusal(with_flux("abdcefgh", "hours since 2020-01-01", "standard")),
              HasSubstr("flux.nc: value 3 of 'station' is 'd', but 'c' in state.nc"));
  for (const char* units : {"hours since 2021-01-01", "days since 2020-01-01"}) {
    EXPECT_THAT(refusal(with_flux("abcdefgh", units, "standard")),
                HasSubstr(fmt::format("'time' counts '{}'", units)));
  }
  EXPECT_THAT(refusal(with_flux("abcdefgh", "hours since 2020-01-01", "360_day")),
              HasSubstr("in the calendar '360_day', but"));
  succeed(with_flux("abcdefgh", "Hour since 2020-1-1T00:00:00.0Z", "proleptic_gregorian"));
  EXPECT_THAT(refusal(training("c.toml", "other", {"validation.groups=station"})),
              HasSubstr("of a type that is not read"));
}

TEST_F(NetcdfFiles, AreTakenByInitAndTune) {
  const Words files{"state.nc", "surface.nc", "flux.nc", "--targets", "flux"};
  const Words dims{"--set", "data.sample_dims=[time,site]"};
  EXPECT_THAT(refusal(Words{"init"} + files), HasSubstr("data.sample_dims"));
  EXPECT_THAT(succeed(Words{"init"} + files + dims).err, HasSubstr("'site' looks like a group"));
  succeed(Words{"tune"} + files + dims +
          Words{"--output", "run", "--trials", "2", "--set", "tune.work=1e6"});
  EXPECT_EQ(summary_of("run")["outputs"].size(), 3);
  EXPECT_THAT(refusal({"tune", "c.toml", "flux.nc"}), HasSubstr("Name the data in its data.file"));
}

#endif

}  // namespace
}  // namespace mlptrain::test
