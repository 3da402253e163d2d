// Times one cell, in rounds that each run the same batch of calls on OpenHcoll and on the host.
#pragma once

#include <span>
#include <string>

#include "base/bytes.hpp"
#include "tools/bench/job.hpp"
#include "tools/bench/options.hpp"

namespace openhcoll::bench {

/// A batch has no more buffers than this, unless it is a single call, so that it stays in cache.
inline constexpr std::size_t batch_memory = mib;

enum class Outcome {
  handled,       // the runtime took every timed call, on every rank
  left_to_host,  // so only `host_us` means anything
  wrong,         // so no time means anything
};

/// Microseconds per call on the slowest rank, and the fraction of that time that overlapped a pause
/// between the start and the wait. With a late rank they are the mean over the ranks, and that
/// rank's own stand beside them.
struct RoundTimes {
  double ours_us = 0;
  double host_us = 0;
  double ours_overlap = 0;
  double host_overlap = 0;
  double ours_late_us = 0;
  double host_late_us = 0;
};

/// Medians over the rounds, and the quartiles of the speed-up.
struct Summary {
  double ours_us = 0;
  double host_us = 0;
  double speedup = 0;
  double speedup_low = 0;
  double speedup_high = 0;
  double ours_overlap = 0;
  double host_overlap = 0;
  double ours_late_us = 0;
  double host_late_us = 0;

  bool is_noisy() const { return speedup_high > 1.5 * speedup_low; }
};

struct Result {
  Cell cell;
  Outcome outcome = Outcome::handled;
  Summary summary;
  int rounds = 0;
  int calls_per_round = 0;
  bool has_overlap = false;
  bool has_late_rank = false;
  std::string error;  // on the lowest rank that saw one
};

/// How many calls of that length make a batch.
int batch_length_for(const Cell& cell, int ranks, double call_us);

Summary summarise(std::span<const RoundTimes> rounds);

/// Collective. `memory` holds `batch_memory`, and one call's buffers.
Result measure(Job& job, const Cell& cell, const Options& options, Bytes memory);

}  // namespace openhcoll::bench
