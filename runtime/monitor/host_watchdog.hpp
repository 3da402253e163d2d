#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/monitor/call_description.hpp"
#include "runtime/monitor/clock.hpp"
#include "runtime/monitor/view.hpp"

namespace openhcoll {

/// HCOLL_TIMEOUT for the calls that the host runs. Their thread is in the host, so a thread of its
/// own watches them. It sees no message, and so knows neither of progress nor who is awaited.
class HostWatchdog : Immovable {
 public:
  explicit HostWatchdog(const ProcessView& process) : process_(process) {}
  ~HostWatchdog();

  /// A call's time counts between these two, and for the round in which it was last tested.
  void enter(const CallDescription& call);
  void leave(const CallDescription& call);
  void end(const CallDescription& call);

 private:
  struct Wait {
    Nanoseconds length = 0;
    Nanoseconds reported_at = 0;
    bool is_in_host = false;
    bool has_been_in_host = false;  // since the last round
  };

  void watch();

  const ProcessView process_;
  std::mutex mutex_;
  std::condition_variable stop_;
  bool is_stopping_ = false;
  std::map<const CallDescription*, Wait> calls_;
  std::thread thread_;  // from the first call on
};

}  // namespace openhcoll
