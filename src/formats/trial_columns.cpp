#include "formats/trial_columns.hpp"

#include <fmt/format.h>

#include <functional>
#include <numeric>
#include <set>

namespace mlptrain {
namespace {

// The type that a number has in the file.
template <class T>
using Stored = std::conditional_t<std::is_floating_point_v<T>, T, std::int64_t>;

// Writes or reads columns, so that one list of fields serves both, in the one order that the file's
// checksum depends on. A `field` takes a trial to one of its values.
template <class File>
struct TrialColumns {
  static constexpr bool writes = std::is_same_v<File, hdf5::Writer>;

  File& file;
  std::string group;
  std::vector<TrialState>& trials;

  template <class T>
  void dataset(const std::string& name, std::vector<T>& values) const {
    if constexpr (writes && std::is_same_v<T, std::string>) {
      file.write_texts(group + name, values);
    } else if constexpr (writes) {
      file.write(group + name, std::span<const T>(values));
    } else if constexpr (std::is_same_v<T, std::string>) {
      values = file.read_texts(group + name);
    } else {
      file.read(group + name, std::span(values));
    }
  }

  template <class Field>
  void scalar(const std::string& name, Field field) const {
    using T = std::remove_reference_t<std::invoke_result_t<Field, TrialState&>>;
    using InFile = std::conditional_t<std::is_same_v<T, std::string>, T, Stored<T>>;
    std::vector<InFile> values;
    for (TrialState& trial : trials) {
      values.push_back(static_cast<InFile>(std::invoke(field, trial)));
    }
    dataset(name, values);
    values.resize(trials.size());
    for (size_t i = 0; i < trials.size(); ++i) {
      std::invoke(field, trials[i]) = static_cast<T>(values[i]);
    }
  }

  // Each trial's length, and all their values end to end. Writing empties the lists.
  template <class T>
  void lists(const std::string& name, const std::function<std::vector<T>*(size_t)>& list) const {
    std::vector<std::int64_t> lengths;
    std::vector<T> values;
    for (size_t i = 0; i < trials.size(); ++i) {
      const std::vector<T> one = std::move(*list(i));
      lengths.push_back(std::ssize(one));
      values.insert(values.end(), one.begin(), one.end());
    }
    dataset(name + "/lengths", lengths);
    values.resize(std::reduce(lengths.begin(), lengths.end()));
    if (!values.empty()) {
      dataset(name + "/values", values);
    }
    auto next = values.begin();
    for (size_t i = 0; !writes && i < trials.size(); next += lengths[i++]) {
      list(i)->assign(next, next + lengths[i]);
    }
  }

  void weights(const std::string& name, std::vector<float> TrainingState::*member) const {
    lists<float>(name, [&](size_t i) { return &(trials[i].training.*member); });
  }

  template <class T>
  void named_array(const std::string& path, const std::string& name,
                   NamedArrays<T> TrainingState::*member) const {
    lists<T>(path, [&](size_t i) { return &(trials[i].training.*member)[name]; });
    for (TrialState& trial : trials) {
      std::erase_if(trial.training.*member, [](const auto& array) { return array.second.empty(); });
    }
  }

  template <class T>
  void named_arrays(const std::string& path, NamedArrays<T> TrainingState::*member) const {
    std::set<std::string> distinct;
    for (const TrialState& trial : trials) {
      for (const auto& array : trial.training.*member) {
        distinct.insert(array.first);
      }
    }
    std::vector names(distinct.begin(), distinct.end());
    if (has(path + "_arrays", !names.empty())) {
      dataset(path + "_arrays", names);
    }
    for (const std::string& name : names) {
      named_array(fmt::format("{}/{}", path, name), name, member);
    }
  }

  // Only the values: two are a classifier's, and four a regression's.
  void metrics(const std::string& name, Score TrialState::*member) const {
    std::vector<std::vector<double>> values(trials.size());
    for (size_t i = 0; i < trials.size(); ++i) {
      for (const Metric& metric : (trials[i].*member).metrics) {
        values[i].push_back(metric.value);
      }
    }
    lists<double>(name, [&](size_t i) { return &values[i]; });
    for (size_t i = 0; i < trials.size(); ++i) {
      if (!values[i].empty()) {
        const Loss loss = values[i].size() == 2 ? Loss::cross_entropy : Loss::mse;
        trials[i].*member = make_score(loss, 0, values[i]);
      }
    }
  }

  void score(const std::string& name, Score TrialState::*member) const {
    metrics(name, member);
    scalar(name + "/weighted_error",
           [&](TrialState& trial) -> double& { return (trial.*member).weighted.error; });
    scalar(name + "/weighted_loss",
           [&](TrialState& trial) -> double& { return (trial.*member).weighted.loss; });
  }

  // Whether the file has this column, which it need not.
  [[nodiscard]] bool has(const std::string& name, bool is_wanted) const {
    if constexpr (writes) {
      return is_wanted;
    } else {
      return file.has(group + name);
    }
  }

  // What pooling folds and ranking without units take.
  void score_parts(const std::string& name, Score TrialState::*member) const {
    scalar(name + "/weight",
           [&](TrialState& trial) -> double& { return (trial.*member).weighted.weight; });
    output_scores(name, member, &Score::outputs);
    const auto is_transformed = [&](const TrialState& trial) {
      return !(trial.*member).transformed.empty();
    };
    if (has(name + "/transformed", std::ranges::any_of(trials, is_transformed))) {
      output_scores(name + "/transformed", member, &Score::transformed);
    }
  }

  void output_scores(const std::string& name, Score TrialState::*member,
                     std::vector<OutputScore> Score::*list) const {
    for (const auto& [field_name, field] :
         {std::pair("/mean", &OutputScore::mean), std::pair("/variance", &OutputScore::variance),
          std::pair("/mse", &OutputScore::mse), std::pair("/output_weight", &OutputScore::weight),
          std::pair("/weighted_mse", &OutputScore::weighted_mse)}) {
      std::vector<std::vector<double>> values(trials.size());
      for (size_t i = 0; writes && i < trials.size(); ++i) {
        std::ranges::transform(trials[i].*member.*list, std::back_inserter(values[i]), field);
      }
      lists<double>(name + field_name, [&](size_t i) { return &values[i]; });
      for (size_t i = 0; !writes && i < trials.size(); ++i) {
        std::vector<OutputScore>& outputs = trials[i].*member.*list;
        outputs.resize(values[i].size());
        for (size_t o = 0; o < outputs.size(); ++o) {
          outputs[o].*field = values[i][o];
        }
      }
    }
  }

  // What only a study of several trials has use for.
  void roles() const {
    const auto role = [&](const char* name, size_t TrialRole::*member) {
      scalar(name, [=](TrialState& trial) -> size_t& { return trial.role.*member; });
    };
    role("candidate", &TrialRole::candidate);
    role("repeat", &TrialRole::repeat);
    role("rung", &TrialRole::rung);
    role("planned_steps", &TrialRole::steps);
    scalar("ended_at", &TrialState::ended_at);
    score_parts("validation", &TrialState::validation);
    score_parts("ensemble", &TrialState::ensemble);
  }

  void counters() const {
    const auto counter = [&](const char* name, auto member) {
      scalar(
          name, [=](TrialState & trial) -> auto& { return trial.training.counters.*member; });
    };
    counter("step", &Counters::step);
    counter("seconds", &Counters::seconds);
    counter("first_loss", &Counters::first_loss);
    counter("reported_loss", &Counters::reported_loss);
    counter("reported_step", &Counters::reported_step);
    counter("loss_sum", &Counters::loss_sum);
    counter("best_loss", &Counters::best_loss);
    counter("best_step", &Counters::best_step);
    counter("stale_reports", &Counters::stale_reports);
    counter("rate_cuts", &Counters::rate_cuts);
  }

  void all(bool has_roles) const {
    counters();
    scalar("ending", &TrialState::ending);
    scalar("detail", &TrialState::detail);
    scalar("is_trimmed", &TrialState::is_trimmed);
    scalar("result_step", &TrialState::result_step);
    scalar("ranks", &TrialState::ranks);
    scalar("threads", &TrialState::threads);
    scalar("backend", &TrialState::backend);
    scalar("kernels", &TrialState::kernels);
    score("validation", &TrialState::validation);
    score("ensemble", &TrialState::ensemble);
    weights("parameters", &TrainingState::parameters);
    weights("best_parameters", &TrainingState::best_parameters);
    named_arrays("optimizer", &TrainingState::optimizer);
    named_arrays("optimizer_float64", &TrainingState::optimizer_float64);
    if (has("candidate", has_roles)) {
      roles();
    }
  }
};

using TrialReader = TrialColumns<hdf5::Reader>;

std::vector<TrialState> empty_trials(const hdf5::Reader& file, const std::string& group) {
  const std::vector<size_t> sizes = file.dimensions(group + "step");
  return std::vector<TrialState>(sizes.empty() ? 1 : sizes[0]);
}

constexpr std::array format_1_moments{"first_moments", "second_moments"};

}  // namespace

void write_trials(hdf5::Writer& file, std::vector<TrialState> trials, bool has_roles) {
  TrialColumns<hdf5::Writer>{file, "/training/", trials}.all(has_roles);
}

std::vector<TrialState> read_trials(hdf5::Reader& file) {
  std::vector<TrialState> trials = empty_trials(file, "/training/");
  TrialReader{file, "/training/", trials}.all(false);
  return trials;
}

TrialState read_format_1_run(hdf5::Reader& file, size_t parameter_count) {
  std::vector<TrialState> trials(1);
  const TrialReader columns{file, "/training/", trials};
  TrainingState& state = trials[0].training;
  columns.counters();
  for (const char* name : format_1_moments) {
    columns.dataset(name, state.optimizer[name] = std::vector<float>(parameter_count));
  }
  if (file.has("/training/best_parameters")) {
    columns.dataset("best_parameters", state.best_parameters = std::vector<float>(parameter_count));
  }
  return std::move(trials[0]);
}

std::vector<TrialState> read_format_1_job(hdf5::Reader& file) {
  std::vector<TrialState> trials = empty_trials(file, "/job/");
  const TrialReader columns{file, "/job/", trials};
  std::vector<std::int64_t> stages(trials.size());  // 0 unfinished, 1 finished, 2 failed
  columns.dataset("stage", stages);
  columns.scalar("reason", &TrialState::detail);
  columns.scalar("ranks", &TrialState::ranks);
  columns.scalar("threads", &TrialState::threads);
  columns.scalar("backend", &TrialState::backend);
  columns.metrics("metrics", &TrialState::validation);
  columns.counters();
  columns.weights("parameters", &TrainingState::parameters);
  for (const char* name : format_1_moments) {
    columns.named_array(name, name, &TrainingState::optimizer);
  }
  columns.weights("best_parameters", &TrainingState::best_parameters);

  for (size_t i = 0; i < trials.size(); ++i) {
    TrialState& trial = trials[i];
    const Counters& counters = trial.training.counters;
    const bool best_wins =
        counters.best_loss <= trial.validation.find("loss").value_or(NAN) * (1 + 1e-9);
    trial.result_step = best_wins ? counters.best_step : counters.step;
    if (stages[i] == 1) {  // It has a reason only if it stopped early.
      trial.ending = trial.detail.empty() ? Ending::finished : Ending::out_of_patience;
      trial.detail.clear();
      trial.is_trimmed = true;
    } else if (stages[i] == 2) {  // Only the words of its cause are known, as for a refusal.
      trial.ending = Ending::refused;
    }
  }
  return trials;
}

}  // namespace mlptrain
