#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "train/loop.hpp"

namespace mlptrain {

/// What a run is about to do. The references hold only for the call that passes it.
struct Opening {
  const std::filesystem::path& folder;
  const std::string& data_name;
  const Schema& schema;
  const Recipe& recipe;
  const Deployment& deployment;
  size_t validation_rows;
  Range steps;
};

/// A run's only way to speak. Apart from the first two functions, only the root's is called.
class Observer {
 public:
  virtual ~Observer() = default;

  /// While a rank trains, it asks about ten times a second, so this is also its sign of life.
  virtual bool wants_stop() = 0;
  /// Training has begun, but the next sign of life may take this long.
  virtual void expect_silence(double seconds) = 0;
  virtual void note(const std::string& text) = 0;
  virtual void warn(const std::string& text) = 0;
  virtual void open(const Opening& opening) = 0;
  /// For a job, in place of `open`: the steps that `show` will count through.
  virtual void track(Range steps) = 0;
  virtual void show(const Progress& progress) = 0;
  virtual void report(const Progress& progress, const std::optional<Score>& validation) = 0;
};

}  // namespace mlptrain
