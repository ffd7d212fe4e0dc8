#pragma once

#include <optional>

#include "config/describe.hpp"
#include "run/plan.hpp"

namespace mlptrain {

/// What makes a run the run that it is. It is kept as `run.json`.
struct Record {
  Settings requested;
  Settings resolved;
  std::string fingerprint;
  Pins pins;
  size_t steps = 0;
};

std::string encode_record(const Record& record);
/// Nothing if there is no such file.
std::optional<Record> read_record(const std::filesystem::path& path);

/// Why a config and its data are not the recorded run, one phrase for each reason. `steps` is the
/// config's length with the recorded batch size.
std::vector<std::string> differences(const Record& record, Config config,
                                     const std::string& fingerprint, size_t steps);

}  // namespace mlptrain
