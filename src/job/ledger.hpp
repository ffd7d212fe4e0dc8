#pragma once

#include <deque>
#include "job/roster.hpp"
#include "run/checkpoints.hpp"
#include "run/destination.hpp"
#include "run/metrics_log.hpp"
#include "run/shared_table.hpp"

namespace mlptrain {

/// The root's side of a job: everything that touches a file. Its functions are called in the order
/// in which they stand here.
class Ledger {
 public:
  /// Loads the data and finds the run, but writes nothing.
  Ledger(const Request& request, size_t ranks, Observer& observer);

  [[nodiscard]] std::optional<Result> earlier_result() const {
    return destination_.earlier_result();
  }

  /// Takes the folder, and loads any checkpoint.
  void begin();
  [[nodiscard]] size_t count_unfinished() const;
  [[nodiscard]] std::vector<TableFacts> table_facts() const;
  /// The scaled rows.
  Buffer release_table(size_t table);
  /// What each group is to do. It also says what is about to happen.
  std::vector<std::vector<Member>> hand_out(size_t groups);

  void take_in(std::vector<Member> news);
  void save();

  /// Writes the model, ranking, summary and report, and throws if every member has failed.
  Result end(Ending ending, const std::deque<SharedTable>& tables);

 private:
  [[nodiscard]] Summary summary_of(size_t member) const;
  [[nodiscard]] Model model_of(size_t member) const;
  void drop_beaten_weights(size_t member);
  void write_ranking(const Summary& summary) const;
  [[nodiscard]] std::optional<Model> whole_model(size_t best) const;
  [[nodiscard]] const RunFolder& folder() const { return destination_.folder(); }

  const Config& config_;
  size_t ranks_;
  Observer& observer_;
  Roster roster_;
  Plan plan_;
  Destination destination_;
  std::vector<MemberState> states_;
  std::optional<size_t> best_;  // of a sweep's finished members
  std::unique_ptr<MetricsLog> metrics_;
  std::unique_ptr<Checkpoints> checkpoints_;
};

}  // namespace mlptrain
