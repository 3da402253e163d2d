#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace openhcoll {

/// How a waiter spends a round in which nothing happened: it spins, or it yields its core.
///
/// No count shows who else wants the core, but the time that a yield takes does:
///
///   it comes straight back   nobody: spin as configured between yields, since each one is a
///                            microsecond in which the host's traffic gets no answer
///   microseconds             other ranks, which yield too: each spin delays them, so do not spin
///   a whole time slice       a busy process, which gains a slice from each yield: spin as the host
///                            would, and look again only after many slices
class Backoff {
 public:
  /// With no spins it always yields, even to a busy process.
  explicit Backoff(int spins) : usual_spins_(spins), spins_(spins) {}

  /// `round` counts from 0 since something last happened. True if it yielded.
  bool pause(std::uint64_t round) {
    const std::int64_t spins = spins_.load(std::memory_order_relaxed);
    if (spins == 0 || (round >= untimed_rounds && has_spun_long(round, spins))) {
      yield();
      return true;
    }
    relax();
    return false;
  }

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

 private:
  /// A short wait never reads the clock.
  static constexpr std::uint64_t untimed_rounds = 16;

  void yield();
  bool has_spun_long(std::uint64_t round, std::int64_t spins) const;

  int usual_spins_;
  std::atomic<std::int64_t> spins_;
  std::atomic<std::chrono::steady_clock::time_point> no_yield_before_{};
  // Moving averages, in 256ths, of how many yields ran another rank, or a busy process.
  std::atomic<int> ranks_seen_{0};
  std::atomic<int> busy_processes_seen_{0};
};

}  // namespace openhcoll
