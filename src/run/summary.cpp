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

}  // namespace

std::string encode_score(const Score& score) {
  return json_of(score).dump(2) + '\n';
}

std::string encode_summary(const Summary& summary) {
  const Json json{{"status", summary.status},
                  {"reason", summary.reason},
                  {"steps", summary.steps},
                  {"epochs", summary.epochs},
                  {"batch_size", summary.batch_size},
                  {"ranks", summary.ranks},
                  {"threads", summary.threads},
                  {"backend", summary.backend},
                  {"kernels", summary.kernels},
                  {"seconds", summary.seconds},
                  {"seconds_per_step", summary.seconds / static_cast<double>(summary.steps)},
                  {"train_loss", summary.train_loss},
                  {"validation", summary.validation ? json_of(*summary.validation) : Json()},
                  {"version", version()}};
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
                   json.at("kernels"),
                   json.at("seconds"),
                   number_from(json.at("train_loss")),
                   validation.is_null() ? std::nullopt : std::optional(score_from(validation))};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace mlptrain
