#include "cli/config_file.hpp"

#include "formats/files.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::cli {

void ConfigFile::declare(Arguments& arguments) {
  arguments.positional("CONFIG", path_, "A TOML file; `mlptrain keys` lists what it can set");
  arguments.repeated("--set", "KEY=VALUE", overrides_, "Override a key; no value unsets it");
}

Config ConfigFile::load(const Communicator& world) const {
  constexpr size_t longest = 32'000'000;  // Room for a list of a million column names.
  std::string text;
  std::filesystem::path folder;
  on_root(world, [&] {
    text = read_text_file(path_, longest);
    folder = folder_of(path_);
  });
  world.broadcast(text);
  world.broadcast(folder);
  Config config;
  together(world, [&] { config = parse_config(text, path_, overrides_, folder); });
  return config;
}

}  // namespace mlptrain::cli
