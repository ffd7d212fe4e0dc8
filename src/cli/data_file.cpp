#include "cli/data_file.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "base/text.hpp"
#include "formats/open.hpp"

namespace mlptrain::cli {

void DataFile::declare(Arguments& arguments, const char* help, const char* name) {
  arguments.positional(name, path_, help);
  arguments.repeated("--set", "KEY=VALUE", overrides_,
                     "Settle how it is read, such as data.decimal=, or data.samples=columns");
}

Config DataFile::settings() const {
  const std::vector<std::string> keys{"data.delimiter", "data.decimal",     "data.header",
                                      "data.samples",   "data.sample_dims", "data.missing"};
  for (const std::string& assignment : overrides_) {
    const std::string_view key = trim(std::string_view(assignment).substr(0, assignment.find('=')));
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
      throw InputError(
          "--set", fmt::format("{} does not say how a file is read", quote(key)),
          fmt::format("{}This command takes {}.", suggestion(key, keys), quote_list(keys)));
    }
  }
  return default_config(overrides_);
}

std::unique_ptr<Source> DataFile::open() const {
  return open_data(path_, options());
}

void DataFile::adjust(Model& model) const {
  const Config config = settings();
  model.missing = config.places.contains("data.missing") ? config.data.missing : model.missing;
  if (model.missing == Missing::mean && model.input_statistics.means.empty()) {
    throw InputError("--set", "this model does not know the means of its inputs",
                     "Use data.missing=drop.");
  }
}

}  // namespace mlptrain::cli
