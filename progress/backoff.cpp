#include "progress/backoff.hpp"

#include <sched.h>

#include <algorithm>
#include <chrono>

namespace openhcoll {
namespace {

/// Longer than a yield that finds nobody else to run, shorter than two context switches.
constexpr std::chrono::nanoseconds longest_idle_yield{2500};
// One slow yield may be an interrupt; several close together are another process.
constexpr int suspicion_per_slow_yield = 4;
constexpr int suspicion_of_sharing = 8;
constexpr int most_suspicion = 32;

}  // namespace

void Backoff::yield() {
  const auto before = std::chrono::steady_clock::now();
  sched_yield();
  const bool slow = std::chrono::steady_clock::now() - before > longest_idle_yield;

  const int suspicion = std::clamp(
      suspicion_.load(std::memory_order_relaxed) + (slow ? suspicion_per_slow_yield : -1), 0,
      most_suspicion);
  suspicion_.store(suspicion, std::memory_order_relaxed);
  spins_.store(suspicion >= suspicion_of_sharing ? 0 : most_spins_, std::memory_order_relaxed);
}

}  // namespace openhcoll
