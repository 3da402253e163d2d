#include "progress/helper_thread.hpp"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <utility>

namespace openhcoll {
namespace {

using std::chrono::microseconds;

constexpr microseconds shortest_nap{30};
constexpr microseconds longest_nap{1'000};
constexpr microseconds doze{50'000};
constexpr int naps_before_dozing = 50;

/// A thread inherits the signal mask of the one that makes it.
class AllSignalsBlocked : Pinned {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

HelperThread::HelperThread(std::function<Found()> tick) : tick_(std::move(tick)) {
  const AllSignalsBlocked blocked;
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), "openhcoll");
}

HelperThread::~HelperThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  alarm_.notify_one();
  thread_.join();
}

void HelperThread::wake() {
  const std::lock_guard lock(mutex_);
  dozing_.store(false, std::memory_order_relaxed);
  alarm_.notify_one();
}

// An alert that comes just before the thread dozes off is lost, which only costs one doze.
void HelperThread::run() {
  microseconds nap = longest_nap;
  int quiet_naps = naps_before_dozing;
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    const bool dozes = quiet_naps >= naps_before_dozing;
    dozing_.store(dozes, std::memory_order_relaxed);
    alarm_.wait_for(lock, dozes ? doze : nap);
    if (dozes && !dozing_.load(std::memory_order_relaxed)) quiet_naps = 0;

    lock.unlock();
    nap = std::min(2 * nap, longest_nap);
    Found found = tick_();
    for (; found == Found::movement; found = tick_()) nap = shortest_nap;
    quiet_naps = found == Found::nothing ? std::min(quiet_naps + 1, naps_before_dozing) : 0;
    lock.lock();
  }
}

}  // namespace openhcoll
