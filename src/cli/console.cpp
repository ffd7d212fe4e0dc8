#include "cli/console.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>

#include "base/machine.hpp"
#include "base/text.hpp"
#include "cli/print.hpp"
#include "formats/files.hpp"
#include "report/report.hpp"
#include "store/summary.hpp"

namespace mlptrain::cli {
namespace {

constexpr double seconds_between_bars = 0.08;
// A log gets a line at each tenth of the run, and never goes longer than this without one.
constexpr double seconds_between_lines = 60;

constexpr double seconds_to_judge = 5;
constexpr size_t shown_members = 10;

std::atomic<bool> signalled = false;

bool has_terminal() {
  return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb";
}

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string time_left(double seconds) {
  return (seconds < 0.1 ? "0 s" : format_seconds(seconds)) + " left";
}

std::string describe_cost(const ModelCost& cost) {
  return fmt::format("{}, {}, {} a row", count_of(cost.networks, "network"),
                     count_of(cost.parameters, "parameter"), format_seconds(cost.seconds_per_row));
}

}  // namespace

void catch_stop_signals() {
  const bool is_under_nohup = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  for (const int number : {SIGUSR1, SIGTERM, SIGINT, SIGHUP, SIGPIPE}) {
    struct sigaction action {};
    action.sa_handler = [](int) { signalled = true; };
    if (is_under_nohup && (number == SIGHUP || number == SIGPIPE)) {
      action.sa_handler = SIG_IGN;
    }
    action.sa_flags = SA_RESTART | (number == SIGINT ? static_cast<int>(SA_RESETHAND) : 0);
    sigaction(number, &action, nullptr);
  }
}

Console::Console(bool quiet, Watchdog& watchdog)
    : watchdog_(watchdog), quiet_(quiet), on_terminal_(has_terminal()) {}

bool Console::should_stop() {
  watchdog_.feed();
  // A log may get no line for a minute, and only a write would raise the signal.
  if (pollfd error{STDERR_FILENO}; poll(&error, 1, 0) > 0 && (error.revents & POLLERR) != 0) {
    std::raise(SIGPIPE);
  }
  return signalled;
}

void Console::note(const std::string& text) {
  if (!quiet_) {
    clear_bar();
    print_message(text + '\n');
  }
}

void Console::warn(const std::string& text) {
  clear_bar();
  print_warnings({text});
}

void Console::on_start(const StartInfo& start) {
  introduce(start, *this);
  ranks_ = start.recipe.is_full_batch() ? 1 : start.ranks / start.groups;  // Its batch cannot grow.
  batch_size_ = start.recipe.order.batch_size;
  has_members_ = start.config.has_members();
  steps_ = start.steps;
  logged_step_ = steps_.begin;
  since_opening_ = since_output_ = {};
}

void Console::warn_of_waiting(double waiting) {
  if (ranks_ == 1 || waiting <= 0.5) {
    return;
  }
  // With this many times the rows on each rank, computing would take four times as long as waiting.
  const double factor = 4 * waiting / std::max(1e-3, 1 - waiting);
  const auto ranks = static_cast<double>(std::exchange(ranks_, 1));
  const double rows = std::max(1.0, static_cast<double>(batch_size_) / ranks);
  warn(fmt::format(
      "communication takes {:.0f}% of a step. About {} would serve this batch. To use all {}, set "
      "train.min_rows_per_rank = {:.0f}, or train {}.",
      100 * waiting,
      count_of(static_cast<size_t>(std::ceil(static_cast<double>(batch_size_) / rows / factor)),
               "rank"),
      with_commas(static_cast<size_t>(ranks)), std::ceil(rows * factor),
      has_members_ ? "more members" : "an ensemble or a sweep"));
}

std::string Console::status(const Progress& progress) const {
  const double seconds_left = since_opening_.seconds() *
                              static_cast<double>(steps_.end - progress.step) /
                              static_cast<double>(progress.step - steps_.begin);
  const double rate = progress.learning_rate;
  return fmt::format(
      "step {}/{}  loss {:.3g}{}  {}", progress.step, steps_.end, progress.train_loss,
      std::isnan(rate) ? "" : fmt::format("  rate {:.2g}", rate), time_left(seconds_left));
}

void Console::on_study(const StudyProgress& progress) {
  const auto status = [&] {
    const std::optional<double> accuracy = progress.best.find("accuracy");
    const std::optional<double> best = accuracy ? accuracy : progress.best.find("rmse");
    return fmt::format(
        "{}{} of {} done  {}{}",
        progress.rungs > 1 ? fmt::format("rung {}/{}  ", progress.rung + 1, progress.rungs) : "",
        with_commas(progress.ended_trials), count_of(progress.trials, "trial"),
        best ? fmt::format("best {} {:.4g}", accuracy ? "accuracy" : "rmse", *best)
             : fmt::format("loss {:.3g}", progress.own.train_loss),
        std::isfinite(progress.seconds_left) ? "  " + time_left(progress.seconds_left) : "");
  };
  if (since_opening_.seconds() > seconds_to_judge) {
    warn_of_waiting(progress.own.waiting);
  }
  if (const auto tenth = static_cast<size_t>(10 * progress.done);
      !on_terminal_ && std::exchange(logged_tenth_, tenth) < tenth) {
    since_output_ = {};
    note(status());
  }
  show(progress.done, status);
}

void Console::on_progress(const Progress& progress) {
  if (since_opening_.seconds() > seconds_to_judge) {
    warn_of_waiting(progress.waiting);
  }
  show(static_cast<double>(progress.step) / static_cast<double>(steps_.end),
       [&] { return status(progress); });
}

void Console::show(double done, const std::function<std::string()>& status) {
  if (quiet_ ||
      since_output_.seconds() < (on_terminal_ ? seconds_between_bars : seconds_between_lines)) {
    return;
  }
  since_output_ = {};
  if (!on_terminal_) {
    note(status());
    return;
  }
  const size_t length = has_members_ ? 10 : 20;
  const std::string filled(static_cast<size_t>(done * static_cast<double>(length)), '=');
  const std::string line = fmt::format("[{:<{}}] {}", filled, length, status());
  print_message(fmt::format("\r{}\x1B[K", line.substr(0, terminal_columns() - 1)));
  bar_is_shown_ = true;
}

void Console::on_report(const Progress& progress, const Score& validation) {
  if (on_terminal_ || 10 * progress.step / steps_.end == 10 * logged_step_ / steps_.end) {
    return;
  }
  logged_step_ = progress.step;
  since_output_ = {};
  const std::optional<double> loss = validation.find("loss");
  note(status(progress) + (loss ? fmt::format("  validation loss {:.3g}", *loss) : ""));
}

void Console::close(const Result& result) {
  const Summary& summary = result.summary;
  const std::string steps = count_of(summary.steps, "step");
  if (!result.was_finished && summary.steps >= steps_.begin + 100) {
    warn_of_waiting(summary.waiting);
  }
  if (result.was_finished) {
    note(fmt::format("This run has already finished its {}. Add --fresh to start it again.",
                     summary.tune ? "search" : steps));
  } else if (!summary.members.empty()) {
    close_members(summary);
  } else if (summary.status == Status::stopped) {
    note(fmt::format("Stopped after {}, because {}. The same command resumes it.", steps,
                     summary.reason));
  } else {
    note(summary.steps == 0
             ? "Took no step, so the model has its first weights."
             : fmt::format("Finished {} in {} ({} a step){}.", steps,
                           format_seconds(since_start_.seconds()),
                           format_seconds(summary.seconds / static_cast<double>(summary.steps)),
                           summary.reason.empty() ? "" : ", because " + summary.reason));
  }
  if (summary.best_step > 0 && summary.members.empty()) {
    note(fmt::format("The model has the best weights, those of step {}.",
                     with_commas(summary.best_step)));
  }
  note(summary.validation ? "Validation  " + describe_score(*summary.validation)
                          : fmt::format("Training    loss {:.4g}", summary.train_loss));
  if (summary.spread) {
    note("Spread      " + describe_score(*summary.spread) + ", as deviations between the folds");
  }
  // For one plain output, that line has said nearly all.
  if (const Score score = summary.validation.value_or(Score{});
      !score.errors.empty() &&
      (score.errors.size() + score.derivative_errors.size() > 1 || !score.transformed.empty())) {
    note(describe_errors(score, shown_members));
  }
  if (const std::optional<TuneSummary>& tune = summary.tune) {
    note(fmt::format("Model       {}: {}", shown(result.model_file), describe_cost(tune->model)));
    note(fmt::format("Best alone  {}, from best.toml: {}",
                     shown(result.model_file.parent_path() / "best.h5"),
                     describe_cost(tune->best)));
  } else if (result.model || result.was_finished) {
    note("Model       " + shown(result.model_file));
  }
  if (std::error_code error;
      std::filesystem::exists(result.model_file.parent_path() / report_name, error)) {
    note("Report      " + shown(result.model_file.parent_path() / report_name));
  }
}

void Console::close_members(const Summary& summary) {
  const size_t finished =
      std::ranges::count(summary.members, Status::finished, &TrialSummary::status);
  const std::string count =
      with_commas(finished) + " of " + count_of(summary.members.size(), "member");
  note(summary.status == Status::stopped
           ? fmt::format("Stopped with {} finished, because {}. The same command resumes it.",
                         count, summary.reason)
           : fmt::format("Finished {} in {}.", count, format_seconds(since_start_.seconds())));
  if (summary.tune) {
    close_tuning(summary, *summary.tune);
  } else if (!summary.ranking.empty()) {
    std::vector<std::vector<std::string>> rows = ranking_table(summary);
    rows.resize(std::min(rows.size(), 1 + shown_members));
    note("\n" + as_columns(rows) +
         "The whole ranking is in ranking.csv, and the best settings in best.toml.\n");
  }
}

// The settings of the blend, by the keys that say most about them.
void Console::close_tuning(const Summary& summary, const TuneSummary& tune) {
  std::vector<std::vector<std::string>> rows = ranking_table(summary);
  std::vector<std::vector<std::string>> shown_rows{{"share", "rank"}};
  std::vector<size_t> columns;
  for (size_t column = 2; column < rows[0].size(); ++column) {
    const std::string& key = rows[0][column];
    const bool is_shown = key == "data.bins" || key == "model.hidden" ||
                          key == "model.activation" || key == "optimizer.name" ||
                          key == "optimizer.learning_rate" || key == "score";
    if (is_shown) {
      columns.push_back(column);
      shown_rows[0].push_back(key == "optimizer.name" ? "optimizer"
                                                      : key.substr(key.find('.') + 1));
    }
  }
  for (const TuneSummary::Share& share : tune.blend) {
    const size_t rank =
        1 + (std::ranges::find(summary.ranking, share.member, &TrialSummary::member) -
             summary.ranking.begin());
    std::vector<std::string>& row = shown_rows.emplace_back();
    row = {fmt::format("{:.0f}%", 100 * share.weight), std::to_string(rank)};
    for (const size_t column : columns) {
      const std::string& cell = rows.at(rank)[column];
      row.push_back(rows[0][column] == "score"
                        ? fmt::format("{:.4g}", std::strtod(cell.c_str(), nullptr))
                        : cell);
    }
  }
  note(fmt::format("\n{}The model blends these, of {} in ranking.csv.\n", as_columns(shown_rows),
                   count_of(summary.ranking.size(), "setting")));
}

void Console::clear_bar() {
  if (std::exchange(bar_is_shown_, false)) {
    print_message("\r\x1B[K");
  }
}

}  // namespace mlptrain::cli
