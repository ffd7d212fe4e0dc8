#pragma once

#include <memory>
#include "cli/command.hpp"
#include "config/config.hpp"
#include "config/kinds.hpp"
#include "data/source.hpp"
#include "model/blend.hpp"

namespace mlptrain::cli {

/// Collective. Only the root reads the file.
Config load_config(const Communicator& world, const std::string& path,
                   const std::vector<std::string>& overrides, bool must_tune = false);

/// An option takes the same forms as a config key of its kind. It is empty if it was left out.
void read_option(const char* command, const char* name, const std::string& text,
                 const config::Kind& kind);

/// The arguments CONFIG and --set.
class ConfigFile {
 public:
  explicit ConfigFile(Arguments& arguments);
  [[nodiscard]] Config load(const Communicator& world) const {
    return load_config(world, path_, overrides_);
  }

 private:
  std::string path_;
  std::vector<std::string> overrides_;
};

/// The argument DATA, and --set for the keys that say how it is to be read.
class DataFile {
 public:
  DataFile(Arguments& arguments, const char* help, const char* name = "DATA");
  /// It takes several files, which hold different columns unless `data.combine` is set, and these
  /// keys too.
  DataFile(Arguments& arguments, const char* help, std::vector<std::string> more_keys);

  [[nodiscard]] const std::string& path() const { return paths_.front(); }
  [[nodiscard]] Paths paths() const { return {paths_.begin(), paths_.end()}; }
  [[nodiscard]] Config settings() const;
  [[nodiscard]] ReadOptions options() const { return settings().data.reading; }
  [[nodiscard]] std::unique_ptr<Source> open() const;
  /// Reads a model to apply to this file, and gives it any `data.missing` or `data.derivatives`
  /// that was set.
  [[nodiscard]] Blend read_model(const std::string& path) const;

 private:
  void take_overrides(Arguments& arguments);

  std::vector<std::string> paths_;
  std::vector<std::string> keys_{"data.delimiter",      "data.decimal",     "data.header",
                                 "data.samples",        "data.sample_dims", "data.missing",
                                 "data.missing_values", "data.encoding",    "data.sheet",
                                 "data.header_line",    "data.first_line",  "data.last_line"};
  std::vector<std::string> overrides_;
};

/// Throws an `InputError` unless `output` names an HDF5 file other than the data.
void check_hdf5_output(const char* command, const std::string& output, const DataFile& data);

}  // namespace mlptrain::cli
