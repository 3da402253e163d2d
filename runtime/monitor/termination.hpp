#pragma once

#include <functional>
#include <thread>

#include "base/immovable.hpp"

namespace openhcoll {

/// Runs an action on SIGTERM, and then lets the signal end the process as it would have. It does
/// nothing if the program handles or ignores that signal, or if the process has another watch.
class TerminationWatch : Immovable {
 public:
  /// The action runs on a thread of its own, while the thread that took the signal waits for it.
  explicit TerminationWatch(std::function<void()> action);
  ~TerminationWatch();

 private:
  std::thread thread_;
};

}  // namespace openhcoll
