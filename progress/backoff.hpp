#pragma once

#include <atomic>
#include <cstdint>

namespace openhcoll {

/// How a waiter spends a round in which nothing happened: it spins at first, then yields its core.
///
/// Ranks can share a core without any count showing it, and then each spin delays the very peer
/// that is awaited. A yield that takes long gives that away, so waiters stop spinning until yields
/// come straight back again.
class Backoff {
 public:
  explicit Backoff(int spins) : most_spins_(spins), spins_(spins) {}

  /// `round` counts from 0 since something last happened. True if it yielded.
  bool pause(std::uint64_t round) {
    if (round >= static_cast<std::uint64_t>(spins_.load(std::memory_order_relaxed))) {
      yield();
      return true;
    }
    relax();
    return false;
  }

 private:
  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  void yield();

  int most_spins_;
  std::atomic<int> spins_;
  std::atomic<int> suspicion_{0};
};

}  // namespace openhcoll
