#include <fmt/format.h>
#include <cmath>
#include "api/host.hpp"
#include "api/host_data.hpp"
#include "base/text.hpp"
#include "dataset/inheritance.hpp"
#include "formats/model_file.hpp"
#include "parallel/agreement.hpp"
#include "parallel/launch.hpp"
#include "store/folder.hpp"
#include "study/run.hpp"
#include "study/suggest.hpp"

namespace mlptrain {
namespace {

// With fewer, a copy of all rows on each node costs nothing.
constexpr size_t least_shard_rows = 1000;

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

  /// Where no steps are counted.
  bool ask_to_stop() {
    call(0, {.learning_rate = NAN, .train_loss = NAN});
    return stops_;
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

// Rank 0's options count.
Request request_for(const Communicator& ranks, const FitOptions& options, const HostData& data,
                    bool tunes) {
  std::string text = options.config;
  Request request{.output = options.folder};
  std::optional<Model> start;
  if (options.start && ranks.is_root()) {
    start = NetMaker::blend_of(*options.start).first();
  }
  ranks.broadcast(text);
  ranks.broadcast(request.output);
  ranks.broadcast(start);
  request.keeps_files = !request.output.empty();
  request.config = parse_with_inherited_shape(ranks, [&](std::vector<std::string> overrides) {
    for (const config::Entry& entry : config::parse_document(text, "config")) {
      if (entry.key == "data.file" || entry.key == "data.targets_file" ||
          entry.key == "data.builtin") {
        throw InputError(fmt::format("config:{}", entry.line),
                         entry.key + " is set, but the data are the arrays x and y",
                         "Remove this key.");
      }
    }
    overrides.emplace_back("data.builtin=borehole");
    if (data.has_weights()) {
      overrides.push_back(fmt::format("data.weights={}", data.weights_name()));
    }
    Config config = parse_config(text, "config", overrides, {}, tunes);
    if (start) {
      config.model.init_from = "the net to start from";
      config.model.in_memory = std::make_shared<const Model>(*start);
    }
    return config;
  });
  request.config.data.builtin = Builtin::none;
  request.config.data.rows = 0;
  request.config.data.in_memory = data.part(false);
  return request;
}

// On several nodes, one network trains on a shard for each, which is then about the rows of its own
// ranks. Several networks each need all rows. A run that is resumed keeps its way.
void shard_by_node(const Communicator& ranks, const HostData& data, Request& request) {
  Config& config = request.config;
  const size_t nodes =
      make_topology(ranks, survey_site(ranks).node(config.engine.shared_memory)).nodes;
  size_t shards = config.places.contains("data.shards") ? config.data.shards : nodes;
  const bool suits = data.stays_with_owners() && !config.has_members() &&
                     config.data.memory_budget == 0 && config.data.shuffle_window == 0;
  bool is_sharded = suits && nodes > 1 && data.rows() >= least_shard_rows * shards;
  on_root(ranks, [&] {
    const std::optional<Record> record =
        request.keeps_files ? read_record(RunFolder(request.output).record()) : std::nullopt;
    if (record && !config.places.contains("data.shards")) {
      const config::Value earlier =
          value_of(record->requested, "data.shards").value_or(config::Value{});
      shards = earlier.as<std::int64_t>() != nullptr ? *earlier.as<std::int64_t>() : 1;
    }
    const auto is_catalogued = [](const Fingerprint& rows) { return rows.columns == 0; };
    is_sharded = record ? std::ranges::any_of(record->data, is_catalogued) : is_sharded;
    shards = record || is_sharded ? shards : config.data.shards;
  });
  ranks.broadcast(is_sharded);
  ranks.broadcast(shards);
  config.data.shards = shards;
  config.data.in_memory = data.part(is_sharded && (ranks.size() == 1 || data.stays_with_owners()));
}

Communicator ranks_of(const FitOptions& options) {
  return options.communicator != nullptr ? join_host(options.communicator) : Communicator();
}

std::string suggest_for(AnyArray x, AnyArray y, const FitOptions& options) {
  const DefaultFloatEnvironment arithmetic;
  const Communicator ranks = ranks_of(options);
  const HostData data(ranks, x, y, options);
  const Config config = request_for(ranks, options, data, false).config;
  Caller caller(options);
  SuggestOptions choices{.should_stop = [&] { return caller.ask_to_stop(); }};
  if (config.places.contains("train.loss")) {
    choices.classifies = config.train.loss == Loss::cross_entropy;
  }
  std::string text;
  on_root(ranks, [&] { text = suggest_config(config.data, "", choices).text; });
  bool was_stopped = caller.should_stop();
  ranks.broadcast(text);
  ranks.broadcast(was_stopped);
  if (caller.thrown) {
    std::rethrow_exception(caller.thrown);
  }
  return was_stopped ? throw RunError("suggest", "it was stopped", "Let the callback return true.")
                     : text;
}

FitResult run(AnyArray x, AnyArray y, const FitOptions& options, bool tunes) {
  const DefaultFloatEnvironment arithmetic;
  const Communicator ranks = ranks_of(options);
  const HostData data(ranks, x, y, options);
  Request request = request_for(ranks, options, data, tunes);
  shard_by_node(ranks, data, request);

  Caller caller(options);
  if (options.start && NetMaker::blend_of(*options.start).models.size() > 1) {
    caller.warn("the net to start from is a blend, and only its first part is trained on.");
  }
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

FitResult fit_float(Array<float> x, Array<float> y, const FitOptions& options) {
  return run(x, y, options, false);
}

FitResult tune_float(Array<float> x, Array<float> y, const FitOptions& options) {
  return run(x, y, options, true);
}

std::string suggest(Array<double> x, Array<double> y, const FitOptions& options) {
  return suggest_for(x, y, options);
}

}  // namespace mlptrain
