#pragma once

#include <deque>

#include "job/member.hpp"
#include "run/observer.hpp"
#include "run/shared_table.hpp"

namespace mlptrain {

/// Ranks that train their queue of members one after another. They touch no file.
class Group {
 public:
  struct Tables {
    const std::vector<TableFacts>& facts;
    const std::deque<SharedTable>& rows;
  };

  /// The arguments must outlive the group. Only `shows` tells the observer of its progress.
  Group(const Site& site, const Config& config, Tables tables, std::vector<Member> queue,
        Observer& observer, bool shows);

  /// Collective: works until the queue is empty, the seconds are over, or it has taken `steps`,
  /// unless that is 0. Returns false if it was asked to stop, or is in trouble.
  bool work(double seconds, size_t steps);

  /// The members that it has worked on since the last call. Only the group's root has their arrays.
  std::vector<Member> take_news();
  /// Why a member cannot go on in this start, or an empty text.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  Ending train(Member& member, double seconds, size_t steps);

  const Site& site_;
  const Config& config_;
  Tables tables_;
  std::deque<Member> queue_;
  std::vector<Member> news_;
  Observer& observer_;
  std::string trouble_;
  bool shows_;
  size_t steps_of_ended_ = 0;
};

}  // namespace mlptrain
