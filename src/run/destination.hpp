#pragma once

#include "run/folder.hpp"
#include "run/observer.hpp"
#include "run/record.hpp"
#include "run/request.hpp"

namespace mlptrain {

/// Which run a request means. Finding that out changes nothing on disk, so that input which is
/// refused later leaves no trace.
class Destination {
 public:
  enum class Action { start, resume, nothing_to_do };

  /// Gives `plan` the pins of a run that is to be resumed.
  Destination(const Request& request, const Dataset& dataset, Plan& plan);

  [[nodiscard]] Action action() const { return action_; }
  [[nodiscard]] const RunFolder& folder() const { return folder_; }

  /// Makes or takes over the folder.
  void claim(Observer& observer);

 private:
  void choose_given_folder(const Dataset& dataset, Plan& plan);
  void choose_numbered_run(const Dataset& dataset, Plan& plan);
  std::vector<std::string> compare(const Record& record, const Dataset& dataset, Plan& plan) const;
  [[nodiscard]] bool has_finished(size_t steps) const;
  [[nodiscard]] std::filesystem::path series() const;

  const Request& request_;
  Action action_ = Action::start;
  RunFolder folder_;
  std::string why_new_;
};

}  // namespace mlptrain
