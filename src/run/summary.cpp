#include "run/summary.hpp"

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "mlptrain/version.hpp"

namespace mlptrain {

NLOHMANN_JSON_SERIALIZE_ENUM(Status, {{Status::failed, "failed"},
                                      {Status::finished, "finished"},
                                      {Status::stopped, "stopped"}})

namespace {

using Json = nlohmann::ordered_json;

// JSON writes what is not finite as null.
double number_from(const Json& json) {
  return json.is_null() ? NAN : json.get<double>();
}

Json json_of(const Score& score) {
  Json json;
  for (const Metric& metric : score.metrics) {
    json[metric.name] = metric.value;
  }
  json["rows"] = score.rows;
  return json;
}

Score score_from(const Json& json) {
  Score score{json.at("rows"), {}};
  for (const auto& item : json.items()) {
    if (item.key() != "rows") {
      score.metrics.push_back({item.key(), number_from(item.value())});
    }
  }
  return score;
}

Json json_of(const config::Value& value) {
  const auto convert = []<class T>(const T& content) {
    Json json;
    if constexpr (std::is_same_v<T, config::Value::List>) {
      json = Json::array();
      for (const config::Value& item : content) {
        json.push_back(json_of(item));
      }
    } else if constexpr (!std::is_same_v<T, std::monostate>) {
      json = content;
    }
    return json;
  };
  return std::visit(convert, value.content);
}

Json json_of(const Summary& summary) {
  Json json{{"status", summary.status},
            {"reason", summary.reason},
            {"steps", summary.steps},
            {"epochs", summary.epochs},
            {"batch_size", summary.batch_size},
            {"ranks", summary.ranks},
            {"threads", summary.threads},
            {"backend", summary.backend},
            {"seconds", summary.seconds},
            {"seconds_per_step", summary.seconds / static_cast<double>(summary.steps)},
            {"train_loss", summary.train_loss},
            {"validation", summary.validation ? json_of(*summary.validation) : Json()}};
  if (summary.best_step > 0) {
    json["best_step"] = summary.best_step;
  }
  return json;
}

}  // namespace

const char* status_name(Status status) {
  return status == Status::finished ? "finished" : status == Status::stopped ? "stopped" : "failed";
}

Status status_of(Ending ending) {
  return is_failure(ending)                                                ? Status::failed
         : ending == Ending::finished || ending == Ending::out_of_patience ? Status::finished
                                                                           : Status::stopped;
}

std::string reason_for(Ending ending) {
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
    default:
      return "";
  }
}

std::string encode_score(const Score& score) {
  return json_of(score).dump(2) + '\n';
}

std::string encode_summary(const Summary& summary, const std::vector<std::string>& warnings) {
  Json json = json_of(summary);
  if (summary.members.empty()) {
    json["kernels"] = summary.kernels;
    json["communication_share"] = summary.waiting;
    const TimeSpent& time = summary.time;
    json["time"] = {{"loading", time.loading},
                    {"steps", time.steps},
                    {"validation", time.validation},
                    {"checkpoints", time.checkpoints}};
  }
  json["version"] = version();
  if (!warnings.empty()) {
    json["warnings"] = warnings;
  }
  if (!summary.ranking.empty()) {
    json["best_member"] = summary.ranking.front();
  }
  for (size_t i = 0; i < summary.members.size(); ++i) {
    Json member{{"member", i}};
    for (const auto& [key, value] : summary.members[i].choices) {
      member["settings"][key] = json_of(value);
    }
    member.update(json_of(summary.members[i]));
    json["members"].push_back(std::move(member));
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::optional<Summary> read_summary(const std::filesystem::path& path) {
  try {
    const Json json = Json::parse(std::ifstream(path));
    const Json& validation = json.at("validation");
    return Summary{json.at("status"),
                   json.at("reason"),
                   json.at("steps"),
                   json.at("epochs"),
                   json.at("batch_size"),
                   json.at("ranks"),
                   json.at("threads"),
                   json.at("backend"),
                   json.value("kernels", ""),
                   json.at("seconds"),
                   number_from(json.at("train_loss")),
                   json.value("communication_share", 0.0),
                   validation.is_null() ? std::nullopt : std::optional(score_from(validation)),
                   json.value("best_step", size_t{0})};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace mlptrain
