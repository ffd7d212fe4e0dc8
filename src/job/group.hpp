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
  /// unless that is 0. Returns false if a signal stopped it.
  bool work(double seconds, size_t steps);

  /// The members that it has worked on since the last call. Only the group's root has their arrays.
  std::vector<Member> take_news();

 private:
  Ending train(Member& member, double seconds, size_t steps);

  const Site& site_;
  const Config& config_;
  Tables tables_;
  std::deque<Member> queue_;
  std::vector<Member> news_;
  Observer& observer_;
  bool shows_;
  size_t steps_of_ended_ = 0;
};

}  // namespace mlptrain
