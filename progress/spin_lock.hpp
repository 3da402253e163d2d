#pragma once

#include <sched.h>

#include <atomic>

namespace openhcoll {

/// Cheaper than a mutex when nobody contends, and its holder may call `try_lock`, as happens when
/// the host's progress hook runs inside one of our callbacks.
class SpinLock {
 public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    while (!try_lock()) sched_yield();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace openhcoll
