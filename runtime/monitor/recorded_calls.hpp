#pragma once

#include <array>

#include "runtime/monitor/recording.hpp"

namespace openhcoll {

/// One communicator's blocking calls under HCOLL_RECORD. It needs no lock.
class RecordedCalls {
 public:
  /// `shape` outlives it.
  RecordedCalls(Membership me, const Shape& shape)
      : me_(me), shape_(shape), arrivals_(shape.nodes == 1) {}

  /// Before the host runs a checked call.
  void begin(const openhcoll_collective& collective);
  /// For a call that the statistics have not seen.
  void count_unadmitted(Kind kind) { ++unadmitted_[kind]; }
  bool is_in_call() const { return row_ != nullptr; }
  /// True if the arrivals must now be compared, which is the same on all ranks.
  bool end();

  /// Collective.
  void compare_arrivals(const Arrivals::Maximum& maximum) { arrivals_.compare(maximum); }
  void add_to(Recording& recording, Statistics& statistics) const;

 private:
  Nanoseconds time() const { return is_timed_coarsely_ ? coarsely_now() : now(); }

  Membership me_;
  const Shape& shape_;
  Recording rows_;
  Arrivals arrivals_;
  std::array<std::uint64_t, kind_count> unadmitted_{};
  // The call that the host is running.
  Recording::Row* row_ = nullptr;
  Nanoseconds begun_ = 0;
  bool is_on_all_ranks_ = false;
  bool synchronises_ = false;
  bool is_timed_coarsely_ = false;
};

}  // namespace openhcoll
