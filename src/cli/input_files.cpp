#include "cli/input_files.hpp"

#include <fmt/ranges.h>
#include <algorithm>
#include "base/text.hpp"
#include "dataset/inheritance.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"
#include "formats/open.hpp"
#include "parallel/agreement.hpp"

namespace mlptrain::cli {

ConfigFile::ConfigFile(Arguments& arguments) {
  arguments.positional("CONFIG", path_, "A TOML file; `mlptrain keys` lists what it can set");
  arguments.repeated("--set", "KEY=VALUE", overrides_, "Override a key; no value unsets it");
}

Config load_config(const Communicator& world, const std::string& path,
                   const std::vector<std::string>& overrides, bool must_tune) {
  constexpr size_t longest = 32'000'000;  // Room for a list of a million column names.
  std::string text;
  std::filesystem::path folder;
  on_root(world, [&] {
    text = read_text_file(path, longest);
    folder = folder_of(path);
  });
  world.broadcast(text);
  world.broadcast(folder);
  return parse_with_inherited_shape(world, [&](std::vector<std::string> all) {
    all.insert(all.end(), overrides.begin(), overrides.end());
    return parse_config(text, path, all, folder, must_tune);
  });
}

void read_option(const char* command, const char* name, const std::string& text,
                 const config::Kind& kind) {
  const std::string toml = text.starts_with('.') ? '0' + text : text;  // TOML has no .9
  if (!text.empty() && !kind.read(config::parse_value(toml).value_or(config::Value{text}), {}) &&
      !kind.read({text}, {})) {
    throw InputError(name,
                     fmt::format("it is {}, but it must be {}", quote(text), kind.description),
                     fmt::format("See mlptrain {} --help.", command));
  }
}

DataFile::DataFile(Arguments& arguments, const char* help, const char* name) : paths_(1) {
  arguments.positional(name, paths_.front(), help);
  take_overrides(arguments);
}

DataFile::DataFile(Arguments& arguments, const char* help, std::vector<std::string> more_keys) {
  keys_.emplace_back("data.combine");
  std::ranges::move(more_keys, std::back_inserter(keys_));
  arguments.positionals("DATA", paths_, help);
  take_overrides(arguments);
}

void DataFile::take_overrides(Arguments& arguments) {
  arguments.repeated("--set", "KEY=VALUE", overrides_,
                     "Settle how it is read, such as data.decimal=, or data.samples=columns");
}

Config DataFile::settings() const {
  for (const std::string& assignment : overrides_) {
    const std::string_view key = trim(std::string_view(assignment).substr(0, assignment.find('=')));
    const auto is_named = [&](const std::string& own) {
      return key == own || key.starts_with(own + '.');
    };
    if (std::ranges::none_of(keys_, is_named)) {
      throw InputError(
          "--set", fmt::format("{} does not say how a file is read", quote(key)),
          fmt::format("{}This command takes {}.", suggestion(key, keys_), fmt::join(keys_, ", ")));
    }
  }
  Config config = default_config(overrides_);
  if (paths_.size() > 1 && !config.places.contains("data.combine")) {
    config.data.reading.combine = Combine::columns;
  }
  return config;
}

std::unique_ptr<Source> DataFile::open() const {
  return open_data(path(), options());
}

Blend DataFile::read_model(const std::string& path) const {
  Blend blend = read_model_file(path).blend;
  const Config config = settings();
  for (Model& model : blend.models) {
    model.missing = config.places.contains("data.missing") ? config.data.missing : model.missing;
    if (model.missing == Missing::mean && model.input_statistics.means.empty()) {
      throw InputError("--set", "this model does not know the means of its inputs",
                       "Use data.missing=drop.");
    }
    if (config.places.contains("data.derivatives") && !model.is_classifier()) {
      model.schema.derivatives = choose_derivatives(model.schema, config.data.columns);
    }
  }
  return blend;
}

void check_hdf5_output(const char* command, const std::string& output, const DataFile& data) {
  const std::string extension = lower_case(std::filesystem::path(output).extension().string());
  if (extension != ".h5" && extension != ".hdf5") {
    throw InputError(output, fmt::format("{} writes only HDF5", command), "End the name with .h5.");
  }
  require_different(output, data.path());
}

}  // namespace mlptrain::cli
