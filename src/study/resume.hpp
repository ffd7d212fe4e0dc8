#pragma once

#include "store/store.hpp"
#include "study/study.hpp"

namespace mlptrain {

/// Which run a command means.
struct Continuation {
  enum class Action { start, resume, nothing_to_do };

  Action action = Action::start;
  std::string why_new;  ///< A note for the user, if a numbered run starts beside an earlier one.
  Summary summary;      ///< Of the run that leaves nothing to do.
};

/// Compares the study with any run in the store, whose record is given, and changes nothing on
/// disk. A study that is to resume takes over that run's pins. Throws if a folder that was named
/// holds another run.
Continuation find_continuation(Study& study, const Store& store, std::optional<Record> record);

}  // namespace mlptrain
