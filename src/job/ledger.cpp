#include "job/ledger.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "base/text.hpp"
#include "formats/files.hpp"
#include "formats/model_file.hpp"
#include "formats/table_writer.hpp"
#include "job/ranking.hpp"
#include "model/predictor.hpp"
#include "run/advice.hpp"
#include "run/first_model.hpp"

namespace mlptrain {
namespace {

size_t total_steps(const std::vector<MemberState>& states) {
  size_t steps = 0;
  for (const MemberState& state : states) {
    steps += state.training.counters.step;
  }
  return steps;
}

// Whether a member's score is that of earlier weights than its last.
bool has_better_weights(const MemberState& state) {
  return !state.metrics.empty() &&
         state.training.counters.best_loss <= state.metrics[0] * (1 + 1e-9);
}

const std::vector<float>& result_of(const MemberState& state) {
  const TrainingState& training = state.training;
  return has_better_weights(state) && !training.best_parameters.empty() ? training.best_parameters
                                                                        : training.parameters;
}

std::string as_csv(std::vector<std::vector<std::string>> rows) {
  std::string text;
  for (std::vector<std::string>& row : rows) {
    std::transform(row.begin(), row.end(), row.begin(), csv_cell);
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

Score score_on(const Model& model, TableView table) {
  Predictor predictor(model, 1);
  MetricSums tally(model.network.spec, model.objective());
  std::vector<const float*> rows;
  for (size_t first = 0; first < table.rows; first += rows.size()) {
    rows.resize(std::min(block_rows(table.width), table.rows - first));
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i] = table.row(first + i);
    }
    tally.add(rows, predictor(Rows(rows)).outputs);
  }
  return tally.score(model.target_scaling);
}

}  // namespace

Ledger::Ledger(const Request& request, size_t ranks, Observer& observer)
    : config_(request.config),
      ranks_(ranks),
      observer_(observer),
      roster_(config_),
      plan_(first_plan(config_, roster_.materials.front().dataset,
                       std::max<size_t>(1, ranks / roster_.members.size()))),
      destination_(request, roster_.fingerprint(), plan_),
      states_(roster_.members.size()) {
  roster_.plan_for(config_, plan_.pins.ranks);
}

void Ledger::begin() {
  destination_.claim(observer_);
  checkpoints_ = std::make_unique<Checkpoints>(folder());
  if (destination_.action() == Destination::Action::resume) {
    const auto load = [&](const std::filesystem::path& path) {
      states_ = read_job_file(path, states_.size());
      return total_steps(states_);
    };
    checkpoints_->load_newest(load, observer_);
  }
  std::vector<size_t> steps;
  for (size_t member = 0; member < states_.size(); ++member) {
    const size_t count = states_[member].training.parameters.size();
    if (count > 0 && count != NetworkSpec(roster_.members[member].widths).parameter_count()) {
      throw InputError(shown(checkpoints_->newest()), "it holds the networks of another run",
                       "Move it away, or start again with --fresh.");
    }
    steps.push_back(states_[member].training.counters.step);
    drop_beaten_weights(member);
  }
  destination_.write_settings(config_, roster_.fingerprint(), plan_);
  metrics_ = std::make_unique<MetricsLog>(folder().metrics(), config_.train.loss, steps, true);
}

size_t Ledger::count_unfinished() const {
  return std::count_if(states_.begin(), states_.end(), [](const MemberState& state) {
    return state.stage == MemberState::unfinished;
  });
}

std::vector<TableFacts> Ledger::table_facts() const {
  std::vector<TableFacts> facts(roster_.materials.size());
  for (const Member& member : roster_.members) {
    facts[member.table] = {member.plan, roster_.materials[member.table].model.target_scaling};
  }
  return facts;
}

Buffer Ledger::release_table(size_t table) {
  Roster::Material& material = roster_.materials[table];
  return scaled_rows(material.model, std::move(material.dataset.table));
}

std::vector<std::vector<Member>> Ledger::hand_out(size_t groups) {
  const Dataset& dataset = roster_.materials.front().dataset;
  const size_t done = states_.size() - count_unfinished();
  observer_.note(fmt::format("Data      {}: {} for training, {} for validation", dataset.name,
                             count_of(dataset.training_rows, "row"),
                             with_commas(dataset.validation_rows)));
  observer_.note(fmt::format(
      "Job       {} of {}, on {} in {}", config_.sweep.axes.empty() ? "an ensemble" : "a sweep",
      count_of(states_.size(), "member"), count_of(ranks_, "rank"), count_of(groups, "group")));
  observer_.note(fmt::format("Run       {}{}", shown(folder().path()),
                             total_steps(states_) > 0
                                 ? fmt::format(", resuming with {} done", count_of(done, "member"))
                                 : ""));
  introduce(config_, plan_, dataset, observer_);
  if (const size_t batch = plan_.pins.batch_size; batch < ranks_ / groups) {
    observer_.warn(fmt::format(
        "a batch of {} leaves most of a group's {} ranks with none. {} would serve; more members "
        "would use the rest.",
        count_of(batch, "row"), with_commas(ranks_ / groups), count_of(batch * groups, "rank")));
  }

  std::vector<std::vector<Member>> queues;
  for (const std::vector<size_t>& indices : roster_.queues(config_, states_, groups)) {
    std::vector<Member>& queue = queues.emplace_back();
    for (const size_t index : indices) {
      Member& member = queue.emplace_back(roster_.members[index]);
      member.state = states_[index];
      const Roster::Material& material = roster_.materials[member.table];
      if (material.has_weights && member.state.training.parameters.empty()) {
        const std::optional<Model>& parent = material.dataset.parent;
        member.state.training.parameters =
            parent && config_.sweep.axes.empty()
                ? parent->parameters_of(index % parent->member_count())
                : material.model.network.parameters;
      }
    }
  }
  return queues;
}

void Ledger::take_in(std::vector<Member> news) {
  for (Member& member : news) {
    for (const Report& report : member.reports) {
      metrics_->append(report.progress, report.validation, member.index);
    }
    if (member.state.stage == MemberState::failed) {
      observer_.warn(
          fmt::format("member {} failed after {}, and the others go on: {}", member.index,
                      count_of(member.state.training.counters.step, "step"), member.state.reason));
    }
    states_[member.index] = std::move(member.state);
    drop_beaten_weights(member.index);
  }
}

// A sweep keeps one model, so that thousands of members need neither the memory nor the disk.
void Ledger::drop_beaten_weights(size_t member) {
  if (config_.sweep.axes.empty() || states_[member].stage != MemberState::finished) {
    return;
  }
  size_t beaten = member;
  if (!best_ || ranks_above(summary_of(member), summary_of(*best_)) ||
      (member < *best_ && !ranks_above(summary_of(*best_), summary_of(member)))) {
    beaten = std::exchange(best_, member).value_or(SIZE_MAX);
  }
  if (beaten != SIZE_MAX) {
    states_[beaten].training.parameters = std::vector<float>();
  }
}

void Ledger::save() {
  auto encode = [this, states = states_] {
    metrics_->sync();
    return encode_job(states);
  };
  checkpoints_->save(total_steps(states_), std::move(encode), config_.checkpoint.keep);
}

Summary Ledger::summary_of(size_t member) const {
  const MemberState& state = states_[member];
  const Plan& plan = roster_.members[member].plan;
  const Config config = member_config(config_, member);
  const Counters& counters = state.training.counters;
  const Order order = plan.order(config);
  const auto rows = static_cast<double>(order.rows_before(counters.step) -
                                        order.rows_before(counters.reported_step));
  return {
      .status = state.stage == MemberState::finished ? Status::finished
                : state.stage == MemberState::failed ? Status::failed
                                                     : Status::stopped,
      .reason = state.reason,
      .steps = counters.step,
      .epochs = static_cast<double>(counters.step) / static_cast<double>(order.steps_per_epoch()),
      .batch_size = plan.pins.batch_size,
      .ranks = state.ranks,
      .threads = state.threads,
      .backend = state.backend,
      .seconds = counters.seconds,
      .train_loss = rows > 0 ? counters.loss_sum / rows : counters.reported_loss,
      .validation =
          state.metrics.empty()
              ? std::nullopt
              : std::optional(make_score(config.train.loss, plan.validation_rows, state.metrics)),
      .best_step = config.validation.patience == 0 ? 0
                   : has_better_weights(state)     ? counters.best_step
                                                   : counters.step,
      .choices = choices_of(config_, member)};
}

Model Ledger::model_of(size_t member) const {
  Model model = roster_.materials[roster_.members[member].table].model;
  const Config config = member_config(config_, member);
  model.network = {NetworkSpec(roster_.members[member].widths, config.model.activation),
                   result_of(states_[member])};
  model.huber_delta = config.train.huber_delta;
  return model;
}

Result Ledger::end(Ending ending, const std::deque<SharedTable>& tables) {
  checkpoints_->finish();
  folder().confirm_claim();
  std::vector<Summary> members;
  members.reserve(states_.size());
  std::vector<size_t> ranking(states_.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  for (const size_t member : ranking) {
    members.push_back(summary_of(member));
  }
  std::stable_sort(ranking.begin(), ranking.end(),
                   [&](size_t a, size_t b) { return ranks_above(members[a], members[b]); });

  // The job's own figures are those of its best member.
  Summary summary = members[ranking.front()];
  const bool all_failed = summary.status == Status::failed;
  summary.status = all_failed ? Status::failed : status_of(ending);
  summary.reason = all_failed ? "every member failed" : reason_for(ending);
  summary.ranks = ranks_;
  summary.members = std::move(members);
  const SharedTable& table = tables[roster_.members[ranking.front()].table];
  const TableView validation = table.validation({});
  const std::optional<Model> model = whole_model(ranking.front());
  if (!config_.sweep.axes.empty()) {
    summary.ranking = std::move(ranking);
    write_ranking(summary);
  } else if (model && validation.rows > 0) {
    summary.validation = score_on(*model, validation);
  }
  if (model) {
    write_atomically(folder().model(), encode_model(*model));
  }
  write_atomically(folder().summary(), encode_summary(summary));
  leave_report(folder().path(), model ? &*model : nullptr, validation, table.training(1).table,
               observer_);
  if (all_failed) {
    throw RunError(shown(folder().path()), "every member failed",
                   "The warnings above say why. If they diverged, lower optimizer.learning_rate.");
  }
  return {std::move(summary), folder().model()};
}

void Ledger::write_ranking(const Summary& summary) const {
  const size_t best = summary.ranking.front();
  write_atomically(folder().path() / "ranking.csv", as_csv(ranking_table(summary)));
  if (!states_[best].training.parameters.empty()) {
    write_atomically(folder().path() / "best.toml", "# The settings of the sweep's best member.\n" +
                                                        write_config(member_config(config_, best)));
  }
}

// A sweep's best member, or all of an ensemble's that have weights.
std::optional<Model> Ledger::whole_model(size_t best) const {
  std::optional<Model> model;
  for (size_t member = 0; member < states_.size(); ++member) {
    const std::vector<float>& parameters = result_of(states_[member]);
    if (parameters.empty() || (!config_.sweep.axes.empty() && member != best)) {
      continue;
    }
    if (!model) {
      model = model_of(member);
    } else {
      model->other_members.push_back(parameters);
    }
  }
  return model;
}

}  // namespace mlptrain
