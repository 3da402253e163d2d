#include "runtime/monitor/recorded_calls.hpp"

#include <utility>

namespace openhcoll {

void RecordedCalls::begin(const openhcoll_collective& collective) {
  const Recording::Entry entry = rows_.entry_for(collective, OPENHCOLL_BLOCKING, me_, shape_);
  entry.count();
  row_ = entry.row;
  is_on_all_ranks_ = !me_.is_inter() && !is_among_neighbors(collective.kind) && me_.size > 1;
  synchronises_ = is_on_all_ranks_ && synchronises(collective);
  is_timed_coarsely_ = is_on_all_ranks_ && arrivals_.skips_next();
  begun_ = time();
}

bool RecordedCalls::end() {
  const Nanoseconds ended = time();
  Recording::Row& row = *std::exchange(row_, nullptr);
  row.time += ended - begun_;
  if (!is_on_all_ranks_ || is_timed_coarsely_) return false;
  arrivals_.add(row, begun_, ended);
  return synchronises_ && arrivals_.has_batch();
}

void RecordedCalls::add_to(Recording& recording, Statistics& statistics) const {
  recording.add(rows_);
  for (const Kind kind : all_kinds) {
    if (unadmitted_[kind] != 0)
      statistics.count_fallback(kind, OPENHCOLL_BLOCKING, "recording", unadmitted_[kind]);
  }
}

}  // namespace openhcoll
