#pragma once

#include "config/config.hpp"
#include "config/kinds.hpp"

namespace mlptrain::config {

/// What a change to a key means for a run that has already started.
enum class OnResume {
  fixed,       ///< It is another run.
  free,        ///< It is the same run.
  may_grow,    ///< It is the same run, if that gets no shorter.
  by_content,  ///< It names data: the values decide, not the names.
};

struct Key {
  std::string name;
  Kind kind;
  std::string sample;  ///< As TOML: the default, or else an example.
  bool has_default;
  std::string help;
  OnResume on_resume = OnResume::fixed;
};

/// Every key, in the order of the manual, tied to the fields of `config`.
std::vector<Key> keys_of(Config& config);

}  // namespace mlptrain::config
