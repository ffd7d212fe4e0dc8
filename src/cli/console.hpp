#pragma once

#include "base/clock.hpp"
#include "cli/watchdog.hpp"
#include "study/run.hpp"

namespace mlptrain::cli {

/// From now on SIGUSR1, SIGTERM and SIGINT only ask for a stop. A second SIGINT ends the process.
/// SIGHUP and SIGPIPE, which a dropped connection sends, ask for one too, except under `nohup`.
void catch_stop_signals();

/// Shows a run on standard error: with a bar on a terminal, and as plain lines in a log.
class Console final : public Observer {
 public:
  /// With `quiet`, only warnings are shown.
  Console(bool quiet, Watchdog& watchdog);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { clear_bar(); }

  bool should_stop() override;
  void expect_silence(double seconds) override { watchdog_.feed(seconds); }
  void expect_work(Work work) override { watchdog_.watch(work); }
  void note(const std::string& text) override;
  void warn(const std::string& text) override;
  void on_start(const StartInfo& start) override;
  void on_study(const StudyProgress& progress) override;
  void on_progress(const Progress& progress) override;
  void on_report(const Progress& progress, const Score& validation) override;
  void close(const Result& result);

 private:
  void warn_of_waiting(double waiting);
  void close_members(const Summary& summary);
  [[nodiscard]] std::string status(const Progress& progress) const;
  void close_tuning(const Summary& summary, const TuneSummary& tune);
  void show(double done, const std::function<std::string()>& status);
  void clear_bar();

  Watchdog& watchdog_;
  bool quiet_;
  bool on_terminal_;
  bool bar_is_shown_ = false;
  bool has_members_ = false;
  size_t ranks_ = 1;  // that train one model, until they have been warned of waiting
  size_t batch_size_ = 0;
  Range steps_;
  size_t logged_step_ = 0;
  size_t logged_tenth_ = 0;
  Stopwatch since_start_;
  Stopwatch since_opening_;
  Stopwatch since_output_;
};

/// A run's first lines: what it is about to do, what `like` has changed, and what will be wasted.
void introduce(const StartInfo& start, Logger& logger);

}  // namespace mlptrain::cli
