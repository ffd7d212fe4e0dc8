#include <fmt/format.h>
#include <cmath>
#include <numeric>
#include "api/host.hpp"
#include "base/text.hpp"
#include "formats/memory_arrays.hpp"
#include "formats/model_file.hpp"
#include "parallel/agreement.hpp"
#include "parallel/launch.hpp"
#include "study/run.hpp"

namespace mlptrain {
namespace {

// Keeps the warnings, and tells the caller's function of the rest.
class Caller final : public Observer {
 public:
  explicit Caller(const FitOptions& options) : callback_(options.progress) {}

  bool should_stop() override { return stops_; }
  void expect_silence(double) override {}
  void expect_work(Work) override {}
  void note(const std::string&) override {}
  void warn(const std::string& text) override { warnings.push_back(text); }
  void on_start(const StartInfo& start) override { steps_ = start.steps.end; }
  void on_report(const Progress&, const Score& validation) override {
    validation_loss_ = validation.find("loss").value_or(NAN);
  }

  void on_progress(const Progress& progress) override { call(progress.step, progress); }
  void on_study(const StudyProgress& progress) override {
    on_report(progress.own, progress.validation);
    call(std::llround(progress.done * static_cast<double>(steps_)), progress.own);
  }

  std::vector<std::string> warnings;
  std::exception_ptr thrown;

 private:
  // What the function throws must wait until all ranks have stopped.
  void call(size_t step, const Progress& progress) {
    try {
      stops_ = stops_ || (callback_ && !callback_({step, steps_, progress.learning_rate,
                                                   progress.train_loss, validation_loss_}));
    } catch (...) {
      thrown = std::current_exception();
      stops_ = true;
    }
  }

  const std::function<bool(const FitProgress&)>& callback_;
  size_t steps_ = 0;
  double validation_loss_ = NAN;
  bool stops_ = false;
};

void check_arrays(const Communicator& ranks, Array<double> x, Array<double> y) {
  std::array widths{x.columns, y.columns};
  ranks.broadcast(widths);
  together(ranks, [&] {
    if (x.rows != y.rows) {
      throw InputError("fit",
                       fmt::format("x has {}, but y has {}", count_of(x.rows, "row"), y.rows),
                       "Give one sample to a row.");
    }
    if (x.columns == 0 || y.columns == 0 ||
        (x.rows > 0 && (x.values == nullptr || y.values == nullptr))) {
      throw InputError("fit", "x or y has no columns or no values",
                       "Give both. A rank may have no rows.");
    }
    if (widths != std::array{x.columns, y.columns}) {
      throw InputError("fit",
                       fmt::format("x and y have {} and {} columns here, but {} and {} on rank 0",
                                   x.columns, y.columns, widths[0], widths[1]),
                       "Give every rank the same columns.");
    }
  });
}

// The rows of all ranks, as the root has them. A rank alone lends its own.
class Gathered {
 public:
  Gathered(const Communicator& ranks, Array<double> own) : all_(own) {
    if (ranks.size() == 1) {
      return;
    }
    const std::vector<std::string> counts = ranks.gather_all(to_packet(own.rows * own.columns));
    std::vector<size_t> ends(counts.size());
    std::transform_inclusive_scan(counts.begin(), counts.end(), ends.begin(), std::plus(),
                                  from_packet<size_t>);
    on_root(ranks, [&] { values_.resize(ends.back()); });
    const std::span mine(own.values, own.rows * own.columns);
    if (!ranks.is_root()) {
      ranks.send_bytes(std::as_bytes(mine), 0);
      return;
    }
    std::copy(mine.begin(), mine.end(), values_.begin());
    for (size_t rank = 1; rank < ranks.size(); ++rank) {
      ranks.receive_bytes(
          std::as_writable_bytes(std::span(values_).first(ends[rank]).subspan(ends[rank - 1])),
          rank);
    }
    all_ = {values_.data(), values_.size() / own.columns, own.columns};
  }

  // It must outlive what this opens.
  [[nodiscard]] OpenSource opener(const char* name) const {
    return array_opener(name, all_.values, all_.rows, all_.columns);
  }

 private:
  std::vector<double> values_;
  Array<double> all_;
};

// Rank 0's options count.
Request request_for(const Communicator& ranks, const FitOptions& options, bool tunes) {
  std::string text = options.config;
  Request request{.output = options.folder};
  ranks.broadcast(text);
  ranks.broadcast(request.output);
  request.keeps_files = !request.output.empty();
  together(ranks, [&] {
    for (const config::Entry& entry : config::parse_document(text, "config")) {
      if (entry.key == "data.file" || entry.key == "data.targets_file" ||
          entry.key == "data.builtin") {
        throw InputError(fmt::format("config:{}", entry.line),
                         entry.key + " is set, but the data are the arrays x and y",
                         "Remove this key.");
      }
    }
    request.config = parse_config(text, "config", {"data.builtin=borehole"}, {}, tunes);
  });
  request.config.data.builtin = Builtin::none;
  request.config.data.rows = 0;
  return request;
}

FitResult run(Array<double> x, Array<double> y, const FitOptions& options, bool tunes) {
  const DefaultFloatEnvironment arithmetic;
  const Communicator ranks =
      options.communicator != nullptr ? join_host(options.communicator) : Communicator();
  check_arrays(ranks, x, y);
  Request request = request_for(ranks, options, tunes);
  const Gathered inputs(ranks, x);
  const Gathered targets(ranks, y);
  request.config.data.in_memory = {inputs.opener("x"), targets.opener("y")};

  Caller caller(options);
  Result result = run_study(ranks, request, caller);
  Blend model;
  std::string summary;
  on_root(ranks, [&] {
    if (!result.model && !result.was_finished) {
      throw RunError("fit", "it stopped before any member had weights", "Give it more time.");
    }
    const auto lock = lock_hdf5();
    model = result.model ? std::move(*result.model) : read_model_file(result.model_file).blend;
    summary = encode_summary(result.summary, caller.warnings);
  });
  ranks.broadcast(model);
  ranks.broadcast(summary);
  if (caller.thrown) {
    std::rethrow_exception(caller.thrown);
  }
  return {NetMaker::from(std::move(model)), result.summary.status == Status::stopped, summary};
}

}  // namespace

FitResult fit(Array<double> x, Array<double> y, const FitOptions& options) {
  return run(x, y, options, false);
}

FitResult tune(Array<double> x, Array<double> y, const FitOptions& options) {
  return run(x, y, options, true);
}

}  // namespace mlptrain
