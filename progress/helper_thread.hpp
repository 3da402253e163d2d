#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "base/pinned.hpp"

namespace openhcoll {

/// Calls `tick` now and then: at once while things move, often while something is pending, and a
/// few times a second otherwise. It takes no signal.
class HelperThread : Pinned {
 public:
  enum class Found { movement, pending_work, nothing };

  explicit HelperThread(std::function<Found()> tick);
  ~HelperThread();

  /// Tells it that there is pending work. That costs a system call only after a quiet spell.
  void alert() {
    if (dozing_.load(std::memory_order_relaxed)) wake();
  }

 private:
  void run();
  void wake();

  std::function<Found()> tick_;
  std::mutex mutex_;
  std::condition_variable alarm_;
  std::atomic<bool> dozing_{false};
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace openhcoll
