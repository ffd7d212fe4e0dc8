#include "store/summary.hpp"

#include "store/json.hpp"

namespace mlptrain {

NLOHMANN_JSON_SERIALIZE_ENUM(Status, {{Status::failed, "failed"},
                                      {Status::finished, "finished"},
                                      {Status::stopped, "stopped"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelCost, networks, parameters, seconds_per_row)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuneSummary::Share, member, weight, networks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TuneSummary, trials, folds, blend, model, best)

namespace {

// JSON writes what is not finite as null.
double number_from(const Json& json) {
  return json.is_null() ? NAN : json.get<double>();
}

constexpr std::array error_fields{
    std::pair("rmse", &OutputErrors::rmse),
    std::pair("mae", &OutputErrors::mae),
    std::pair("r2", &OutputErrors::r2),
    std::pair("max_error", &OutputErrors::max_error),
    std::pair("median_relative_error", &OutputErrors::median_relative_error),
    std::pair("max_relative_error", &OutputErrors::max_relative_error)};
constexpr std::array error_lists{std::pair("outputs", &Score::errors),
                                 std::pair("derivatives", &Score::derivative_errors)};

Json json_of(const OutputErrors& errors) {
  Json json{{"name", errors.name}};
  for (const auto& [name, field] : error_fields) {
    json[name] = errors.*field;
  }
  json["rows"] = errors.rows;
  json["worst_rows"] = Json::array();
  for (const auto& [row, actual, predicted] : errors.worst_rows) {
    json["worst_rows"].push_back({{"row", row}, {"actual", actual}, {"predicted", predicted}});
  }
  return json;
}

OutputErrors errors_from(const Json& json) {
  OutputErrors errors;
  errors.name = json.at("name");
  errors.rows = json.at("rows");
  for (const auto& [name, field] : error_fields) {
    errors.*field = number_from(json.at(name));
  }
  for (const Json& row : json.at("worst_rows")) {
    errors.worst_rows.push_back(
        {row.at("row"), number_from(row.at("actual")), number_from(row.at("predicted"))});
  }
  return errors;
}

Json json_of(const Score& score) {
  Json json;
  for (const Metric& metric : score.metrics) {
    json[metric.name] = metric.value;
  }
  json["rows"] = score.rows;
  return json;
}

void add_errors(Json& json, const Score& score) {
  for (const auto& [name, list] : error_lists) {
    for (const OutputErrors& errors : score.*list) {
      json[name].push_back(json_of(errors));
    }
  }
}

void read_errors(const Json& json, Score& score) {
  for (const auto& [name, list] : error_lists) {
    for (const Json& errors : json.value(name, Json::array())) {
      (score.*list).push_back(errors_from(errors));
    }
  }
}

Score score_from(const Json& json) {
  Score score{json.value("rows", size_t{0})};
  for (const auto& item : json.items()) {
    if (item.key() != "rows") {
      score.metrics.push_back({item.key(), number_from(item.value())});
    }
  }
  return score;
}

Json json_of(const TrialSummary& trial) {
  Json json{{"status", trial.status},
            {"reason", trial.reason},
            {"steps", trial.steps},
            {"epochs", trial.epochs},
            {"batch_size", trial.batch_size},
            {"ranks", trial.ranks},
            {"threads", trial.threads},
            {"backend", trial.backend},
            {"seconds", trial.seconds},
            {"seconds_per_step", trial.seconds / static_cast<double>(trial.steps)},
            {"train_loss", trial.steps > 0 ? trial.train_loss : NAN},
            {"validation", trial.validation ? json_of(*trial.validation) : Json()}};
  if (trial.best_step > 0) {
    json["best_step"] = trial.best_step;
  }
  for (const Metric& metric : trial.spread.value_or(Score{}).metrics) {
    json["validation_spread"][metric.name] = metric.value;
  }
  return json;
}

void add_members(Json& json, const char* name, std::span<const TrialSummary> trials) {
  for (const TrialSummary& trial : trials) {
    Json member{{"member", trial.member}};
    for (const auto& [key, value] : trial.choices) {
      member["settings"][key] = value;
    }
    member.update(json_of(trial));
    member.update({{"rung", trial.standing.rung},
                   {"score", trial.standing.score},
                   {"ended_at", trial.ended_at}});
    if (trial.fold) {
      member["fold"] = *trial.fold;
    }
    json[name].push_back(std::move(member));
  }
}

TrialSummary trial_from(const Json& json) {
  TrialSummary trial;
  trial.member = json.value("member", json.value("best_member", size_t{0}));
  const Json settings = json.value("settings", Json::object());
  for (const auto& setting : settings.items()) {
    trial.choices.emplace_back(setting.key(), setting.value().get<config::Value>());
  }
  trial.status = json.at("status");
  trial.reason = json.at("reason");
  trial.steps = json.at("steps");
  trial.epochs = json.at("epochs");
  trial.batch_size = json.at("batch_size");
  trial.ranks = json.at("ranks");
  trial.threads = json.at("threads");
  trial.backend = json.at("backend");
  trial.seconds = json.at("seconds");
  trial.train_loss = number_from(json.at("train_loss"));
  if (!json.at("validation").is_null()) {
    trial.validation = score_from(json["validation"]);
  }
  trial.best_step = json.value("best_step", size_t{0});
  if (json.contains("validation_spread")) {
    trial.spread = score_from(json["validation_spread"]);
  }
  if (json.contains("fold")) {
    trial.fold = json["fold"].get<size_t>();
  }
  trial.ended_at = json.value("ended_at", 0.0);
  trial.standing.rung = json.value("rung", size_t{0});
  trial.standing = standing_of(trial, Criterion::rmse);
  if (json.contains("score")) {
    trial.standing.score = number_from(json["score"]);
  }
  return trial;
}

Summary summary_from(const Json& json) {
  Summary summary{trial_from(json)};
  if (summary.validation) {
    read_errors(json, *summary.validation);
  }
  summary.kernels = json.value("kernels", "");
  summary.waiting = json.value("communication_share", 0.0);
  if (const auto time = json.find("time"); time != json.end()) {
    summary.time = {time->at("loading"), time->at("steps"), time->at("validation"),
                    time->at("checkpoints")};
  }
  summary.written_by = json.at("version");
  for (const Json& member : json.value("members", Json::array())) {
    summary.members.push_back(trial_from(member));
  }
  for (const Json& candidate : json.value("ranking", Json::array())) {
    summary.ranking.push_back(trial_from(candidate));
  }
  if (summary.ranking.empty() && json.contains("best_member")) {  // A sweep of format 1.
    summary.ranking = ranked(summary.members);
  }
  if (json.contains("tune")) {
    summary.tune = nlohmann::json(json["tune"]).get<TuneSummary>();
  }
  return summary;
}

}  // namespace

const char* status_name(Status status) {
  return status == Status::finished ? "finished" : status == Status::stopped ? "stopped" : "failed";
}

const char* reason_for(Ending ending) {
  switch (ending) {
    case Ending::out_of_patience:
      return "the validation loss had stopped falling";
    case Ending::out_of_time:
      return "the time limit was reached";
    case Ending::interrupted:
      return "it was asked to stop";
    case Ending::not_finite:
      return "the loss or a weight became infinite or NaN";
    case Ending::loss_exploded:
      return "the loss grew to over 10,000 times its first value";
    case Ending::replicas_differ:
      return "the nodes' copies of the network came to differ";
    case Ending::no_descent:
      return "no step lowered the loss any more";
    case Ending::singular:
      return "the matrix was singular under any damping";
    case Ending::line_search_failed:
      return "the line search found no lower loss";
    case Ending::pruned:
      return "successive halving dropped it";
    default:
      return "";
  }
}

std::string encode_score(const Score& score, const Importance& importance) {
  Json json = json_of(score);
  add_errors(json, score);
  for (const auto& [output, shares] : importance) {
    Json::object_t by_input;  // Appending spares each name a search.
    for (const Metric& share : shares) {
      by_input.emplace_back(share.name, share.value);
    }
    json["importance"][output] = std::move(by_input);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string encode_summary(const Summary& summary, const std::vector<std::string>& warnings) {
  Json json = json_of(summary);
  add_errors(json, summary.validation.value_or(Score{}));
  if (const std::optional<TimeSpent>& time = summary.time) {
    json["kernels"] = summary.kernels;
    json["communication_share"] = summary.waiting;
    json["time"] = {{"loading", time->loading},
                    {"steps", time->steps},
                    {"validation", time->validation},
                    {"checkpoints", time->checkpoints}};
  }
  json["version"] = summary.written_by;
  if (!warnings.empty()) {
    json["warnings"] = warnings;
  }
  if (summary.tune) {
    json["tune"] = nlohmann::json(*summary.tune);
  }
  if (!summary.ranking.empty()) {
    json["best_member"] = summary.member;
  }
  add_members(json, "ranking",
              {summary.ranking.data(), std::min(Summary::most_ranked, summary.ranking.size())});
  add_members(json, "members", summary.members);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::optional<Summary> read_summary(const std::filesystem::path& path) {
  return read_json(path, "Restore it from a copy, or remove it for a report without it.",
                   summary_from);
}

}  // namespace mlptrain
