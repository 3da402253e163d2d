#include "progress/engine/backoff.hpp"

#include <sched.h>

#include <chrono>

namespace openhcoll {
namespace {

/// Longer than a yield that finds nobody else to run, shorter than two context switches.
constexpr std::chrono::nanoseconds longest_idle_yield{2500};
constexpr std::chrono::microseconds shortest_time_slice{700};
constexpr std::chrono::milliseconds spin_beside_busy_process{100};
/// Spins are timed and not counted: a round that polls a socket takes many times as long as others.
constexpr std::chrono::nanoseconds time_per_spin{100};

/// When this thread's wait began to be timed, or it last yielded.
constinit thread_local std::chrono::steady_clock::time_point spinning_since;

/// One slow yield may be an interrupt. Two or three close together are another process.
bool is_frequent(std::atomic<int>& average, bool happened) {
  const int before = average.load(std::memory_order_relaxed);
  const int after = before - (before + 7) / 8 + (happened ? 32 : 0);
  average.store(after, std::memory_order_relaxed);
  return after > 48;
}

}  // namespace

bool Backoff::has_spun_long(std::uint64_t round, std::int64_t spins) const {
  const auto now = std::chrono::steady_clock::now();
  if (round == untimed_rounds) spinning_since = now;
  return now - spinning_since >= spins * time_per_spin &&
         now >= no_yield_before_.load(std::memory_order_relaxed);
}

void Backoff::yield() {
  if (usual_spins_ == 0) {
    sched_yield();
    return;
  }
  const auto before = std::chrono::steady_clock::now();
  sched_yield();
  spinning_since = std::chrono::steady_clock::now();
  const auto took = spinning_since - before;

  const bool lost_a_slice = took >= shortest_time_slice;
  const bool busy_processes = is_frequent(busy_processes_seen_, lost_a_slice);
  const bool ranks = is_frequent(ranks_seen_, took > longest_idle_yield);
  spins_.store(ranks && !busy_processes ? 0 : usual_spins_, std::memory_order_relaxed);
  if (busy_processes && lost_a_slice) {
    no_yield_before_.store(spinning_since + spin_beside_busy_process, std::memory_order_relaxed);
  }
}

}  // namespace openhcoll
