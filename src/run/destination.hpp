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
  Destination(const Request& request, const std::string& fingerprint, Plan& plan);

  [[nodiscard]] Action action() const { return action_; }
  [[nodiscard]] const RunFolder& folder() const { return folder_; }

  /// If an earlier start has done all that was asked.
  [[nodiscard]] std::optional<Result> earlier_result() const;

  /// Makes or takes over the folder.
  void claim(Observer& observer);
  /// Makes the folder one that can be resumed.
  void write_settings(const Config& resolved, const std::string& fingerprint,
                      const Plan& plan) const;

 private:
  void choose_given_folder(const std::string& fingerprint, Plan& plan);
  void choose_numbered_run(const std::string& fingerprint, Plan& plan);
  std::vector<std::string> compare(const Record& record, const std::string& fingerprint,
                                   Plan& plan) const;
  [[nodiscard]] bool has_finished(size_t steps) const;
  [[nodiscard]] std::filesystem::path series() const;

  const Request& request_;
  Action action_ = Action::start;
  RunFolder folder_;
  std::string why_new_;
};

}  // namespace mlptrain
