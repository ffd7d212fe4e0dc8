#include "base/text.hpp"
#include "cli/input_files.hpp"
#include "cli/run_options.hpp"
#include "config/sweep.hpp"
#include "dataset/dataset.hpp"
#include "dataset/inheritance.hpp"
#include "parallel/agreement.hpp"
#include "study/suggest.hpp"

namespace mlptrain::cli {
namespace {

using Overrides = std::vector<std::string>;

bool is_config(const std::string& path) {
  return lower_case(path).ends_with(".toml");
}

// What `init` would find in the file's columns lies beneath the user's own settings.
Config config_for_data(const Communicator& world, const std::vector<std::string>& files,
                       Overrides overrides) {
  const std::string& file = files.front();
  if (files.size() > 1) {
    overrides.insert(overrides.begin(), "data.combine=columns");
  }
  overrides.insert(overrides.begin(), "data.file=" + config::toml_list(files));
  Overrides found;
  on_root(world, [&] {
    Config config = parse_config("", file, overrides, {}, true);
    expand_files(config);
    found = settings_for_columns(config.data);
  });
  world.broadcast(found);
  overrides.insert(overrides.begin(), found.begin(), found.end());
  return parse_with_inherited_shape(world, [&](std::vector<std::string> all) {
    all.insert(all.end(), overrides.begin(), overrides.end());
    return parse_config("", file, all, {}, true);
  });
}

}  // namespace

ExitCode run_tune(Arguments& arguments, const Communicator& world) {
  std::vector<std::string> paths;
  std::vector<std::string> targets;
  std::string targets_file;
  std::string trials;
  std::string time;
  Overrides settings;
  arguments.positionals("DATA|CONFIG", paths,
                        "A data file or several, or a .toml file whose keys stay fixed");
  arguments.list("--targets", "NAME", targets,
                 "The columns or arrays to predict; default the last");
  arguments.option("--targets-file", "F", targets_file, "The targets, if they are kept apart");
  arguments.option("--trials", "N", trials, "How many settings to try; default 20");
  arguments.option("--time", "T", time, "Or how long to search, such as 30s or 2h");
  arguments.repeated("--set", "KEY=VALUE", settings,
                     "Fix a key, or sweep it in place of the search");
  RunOptions options(arguments);
  arguments.parse(
      "  mlptrain tune concrete.csv --targets strength\n"
      "  mpirun -n 64 mlptrain tune data.csv --targets y --time 10m\n"
      "  mlptrain tune net.toml --trials 50 --set model.activation=tanh");

  Overrides overrides;
  together(world, [&] {
    if (!trials.empty() && !time.empty()) {
      throw InputError("--time", "--trials is given too", "Keep one: the time decides the trials.");
    }
    if (paths.size() > 1 && std::ranges::any_of(paths, is_config)) {
      throw InputError("tune", "a config comes with other files",
                       "Name the data in its data.file.");
    }
    Config::TuneSection size;
    read_option("tune", "--trials", trials, config::whole(size.trials, 1, most_tuned));
    read_option("tune", "--time", time, config::duration(size.time));
  });
  if (!trials.empty() || !time.empty()) {
    overrides = {"tune.trials=" + trials, "tune.time=" + time};
  }
  if (!targets.empty()) {
    overrides.push_back("data.targets=" + config::toml_list(targets));
  }
  if (!targets_file.empty()) {
    overrides.push_back("data.targets_file=" + config::toml_list({targets_file}));
  }
  overrides.insert(overrides.end(), settings.begin(), settings.end());
  return options.run(world, [&] {
    return is_config(paths.front()) ? load_config(world, paths.front(), overrides, true)
                                    : config_for_data(world, paths, overrides);
  });
}

}  // namespace mlptrain::cli
