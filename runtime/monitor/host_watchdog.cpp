#include "runtime/monitor/host_watchdog.hpp"

#include "base/text.hpp"
#include "base/threads.hpp"
#include "runtime/monitor/watchdog.hpp"

namespace openhcoll {

HostWatchdog::~HostWatchdog() {
  if (!thread_.joinable()) return;
  std::unique_lock lock(mutex_);
  is_stopping_ = true;
  lock.unlock();
  stop_.notify_one();
  thread_.join();
}

void HostWatchdog::enter(const CallDescription& call) {
  const std::scoped_lock lock(mutex_);
  if (!thread_.joinable()) thread_ = start_thread("openhcoll-wait", [this] { watch(); });
  Wait& wait = calls_[&call];
  wait.is_in_host = wait.has_been_in_host = true;
}

void HostWatchdog::leave(const CallDescription& call) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = calls_.find(&call); entry != calls_.end())
    entry->second.is_in_host = false;
}

void HostWatchdog::end(const CallDescription& call) {
  const std::scoped_lock lock(mutex_);
  const auto entry = calls_.extract(&call);
  if (entry && entry.mapped().reported_at != 0) log_late_finish(call);
}

/// It counts its own rounds, so time in which the process was stopped does not count.
void HostWatchdog::watch() {
  const TimeoutRule rule(process_.settings);
  std::unique_lock lock(mutex_);
  while (!stop_.wait_for(lock, std::chrono::nanoseconds(rule.check_interval),
                         [&] { return is_stopping_; })) {
    for (auto& [call, wait] : calls_) {
      if (!std::exchange(wait.has_been_in_host, wait.is_in_host)) continue;
      const Nanoseconds length = std::exchange(wait.length, wait.length + rule.check_interval);
      if (rule.ends_job(length, wait.reported_at))
        end_job_after_timeout(process_.host, Host::Thread::ours);
      if (!rule.is_report_due(length, wait.reported_at)) continue;
      wait.reported_at = length;
      log_line("HCOLL_TIMEOUT: " + call->rank(call->layout->rank()) + " has spent " +
               format_decimal(in_seconds(length), 1) + " s in the host's own " + call->in_words());
    }
  }
}

}  // namespace openhcoll
