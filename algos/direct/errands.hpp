// What is left of a nonblocking collective that began on the direct path. Its messages are out. A
// peer may still wait for its own to be taken, so the engine's polls run this too.
#pragma once

#include <span>

#include "progress/channel.hpp"
#include "progress/task.hpp"

namespace openhcoll {

/// A receive, or, from the rank itself, its own input's turn in a reduction.
struct Errand {
  int from;
  Bytes into;
  Combine combine;

  void combine_own() const { combine.apply(into.data(), into.data(), 0, into.size()); }
};

/// They are run in order, by `Direct::finish` or by `run`.
class Errands {
 public:
  bool empty() const { return count_ == 0; }
  std::span<const Errand> list() const { return list_.items().first(count_); }

  /// There is at most one for each of the group's ranks.
  void add(const Errand& errand, int ranks) {
    if (empty()) list_ = ScratchArray<Errand>(ranks);
    list_[count_++] = errand;
  }

  /// For an operand that must last as long as they do.
  void keep(Scratch operand) { operand_ = std::move(operand); }

  Task run(Channel channel) const;

 private:
  ScratchArray<Errand> list_;
  std::size_t count_ = 0;
  Scratch operand_;
};

}  // namespace openhcoll
