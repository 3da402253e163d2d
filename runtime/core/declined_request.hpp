#pragma once

#include <memory>
#include <optional>

#include "runtime/monitor/recording.hpp"

namespace openhcoll {

class CallMonitor;
class Runtime;

/// A nonblocking or persistent call that the host runs, as the switches that time calls see it.
/// The program holds the host's request, and the adapter tells this what it does with that.
class DeclinedRequest : Immovable {
 public:
  /// It begins inside the host's call that makes the request. `monitor` may be null.
  DeclinedRequest(Runtime& runtime, Form form, std::shared_ptr<CallMonitor> monitor,
                  std::optional<Recording::Entry> recorded);

  Runtime& runtime() const { return runtime_; }

  void enter(openhcoll_activity activity);
  void leave(bool is_complete, int requests);

 private:
  Runtime& runtime_;
  std::shared_ptr<CallMonitor> monitor_;
  std::optional<Recording::Entry> recorded_;
  bool is_running_ = false;
  Nanoseconds entered_ = 0;
};

}  // namespace openhcoll
