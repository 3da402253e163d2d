#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "runtime/monitor/host_watchdog.hpp"
#include "runtime/monitor/profile.hpp"
#include "runtime/monitor/trace.hpp"
#include "runtime/monitor/view.hpp"

namespace openhcoll {

class CallMonitor;

/// A process's state for HCOLL_TIMEOUT, HCOLL_CHECK, HCOLL_PROFILE and HCOLL_TRACE. It exists only
/// if one of them is on. Then the fast path is disabled, and each call has a CallMonitor.
class Diagnosis : Immovable {
 public:
  static bool is_wanted(const Settings& settings) {
    return settings.timeout_seconds > 0 || settings.check || settings.profile;
  }

  /// Collective. `world` is empty if not all processes can reach each other.
  Diagnosis(const ProcessView& process, GroupView world, Tag tag);
  /// Collective. Writes the trace, and returns the profile if there is one; only rank 0's is
  /// filled.
  std::optional<ProfileReport> finish();

  /// For a job that ends without `finish`.
  void write_own_trace() const;

  const ProcessView& process() const { return process_; }
  HostWatchdog& host_watchdog() { return host_watchdog_; }

  /// Starts the monitor's check, and keeps it until that is over.
  void check_beside_host(std::shared_ptr<CallMonitor> monitor, Tag tag);

  /// Needs the engine's lock.
  void record(const CallDescription& description, const Timing& timing);

 private:
  template <typename MakeTask>
  void run_on_world(MakeTask make_task);
  void end_checks_beside_host();

  const ProcessView process_;
  GroupView world_;
  Tag tag_;
  HostWatchdog host_watchdog_;
  std::deque<std::shared_ptr<CallMonitor>> checking_;  // under the engine's lock
  std::size_t checking_at_last_sweep_ = 0;
  Profile profile_;
  std::optional<Trace> trace_;
};

}  // namespace openhcoll
