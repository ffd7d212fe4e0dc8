#pragma once

#include "config/config.hpp"

namespace mlptrain {

struct Suggestion {
  std::string text;
  Schema schema;
  std::vector<std::string> hints;  ///< Sentences on choices that only the user can make.
};

struct SuggestOptions {
  std::optional<bool> classifies;     ///< Otherwise the targets' values decide.
  std::function<bool()> should_stop;  ///< It cuts the trial fits short.
};

/// A commented config that suits the files, and any targets file, that `data` names. Paths below
/// `folder` are written relative to it, and others in full.
Suggestion suggest_config(Config::DataSection data, const std::filesystem::path& folder,
                          const SuggestOptions& options = {});

/// What that config would say of the columns alone, as overrides: the targets, any inputs to leave
/// out, any derivatives, the missing values and the loss.
std::vector<std::string> settings_for_columns(Config::DataSection data);

}  // namespace mlptrain
