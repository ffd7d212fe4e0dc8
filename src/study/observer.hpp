#pragma once

#include "dataset/plan.hpp"
#include "store/logger.hpp"
#include "store/metrics_log.hpp"
#include "store/record.hpp"

namespace mlptrain {

/// What a start is about to do. The references hold only for the call that passes it.
struct StartInfo {
  const Config& config;
  std::filesystem::path folder;
  const Dataset& dataset;  ///< These three are the first trial's.
  const Recipe& recipe;
  size_t trial_steps;
  const Deployment* deployment;  ///< Of rank 0's first trial. Null if it has none to train.
  bool lacks_shared_memory;      ///< `/dev/shm` is too small for the data.
  size_t ranks;
  size_t cores;  ///< That each rank has to itself.
  size_t groups;
  size_t trials;
  size_t ended_trials;
  size_t steps_taken;    ///< By all trials, in earlier starts.
  Range steps;           ///< Those taken and those asked for, of the trials that are known so far.
  const Search* search;  ///< Null unless it tunes.
};

/// Where a study of several trials stands.
struct StudyProgress {
  size_t rung = 0;  ///< From 0.
  size_t rungs = 1;
  size_t ended_trials = 0;  ///< These two are of that rung.
  size_t trials = 0;
  double done = 0;  ///< The share of all the work, which never falls.
  double seconds_left = HUGE_VAL;
  Score best;        ///< It has no metrics until a candidate's trials have all ended.
  Progress own;      ///< Of the trial on rank 0,
  Score validation;  ///< and its latest score.
};

/// What a rank may do for any length of time without a heartbeat.
enum class Work { loading, scoring, saving };

/// The program that runs a study: the command line or the library. Apart from the first three
/// functions, only rank 0's are called.
class Observer : public Logger {
 public:
  /// A rank asks about ten times a second while it trains, so this is also its heartbeat. Once it
  /// has said yes, it must go on doing so.
  virtual bool should_stop() = 0;
  /// The next heartbeat may take this much longer than usual.
  virtual void expect_silence(double seconds) = 0;
  /// Until the next heartbeat, this rank does such work, or waits for another that does.
  virtual void expect_work(Work work) = 0;

  virtual void on_start(const StartInfo& start) = 0;
  /// For several trials: about ten times a second, and at each validation on rank 0.
  virtual void on_study(const StudyProgress& progress) = 0;
  /// For a plain run, these two instead.
  virtual void on_progress(const Progress& progress) = 0;
  virtual void on_report(const Progress& progress, const Score& validation) = 0;
};

/// It shows nothing.
class SilentObserver final : public Observer {
 public:
  explicit SilentObserver(std::function<bool()> stops = nullptr) : stops_(std::move(stops)) {}

  bool should_stop() override { return stops_ && stops_(); }
  void expect_silence(double) override {}
  void expect_work(Work) override {}
  void note(const std::string&) override {}
  void warn(const std::string&) override {}
  void on_start(const StartInfo&) override {}
  void on_study(const StudyProgress&) override {}
  void on_progress(const Progress&) override {}
  void on_report(const Progress&, const Score&) override {}

 private:
  std::function<bool()> stops_;
};

}  // namespace mlptrain
