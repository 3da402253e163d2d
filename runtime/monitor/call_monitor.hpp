#pragma once

#include <optional>

#include "runtime/monitor/check.hpp"
#include "runtime/monitor/diagnosis.hpp"
#include "runtime/monitor/profile.hpp"
#include "runtime/monitor/watchdog.hpp"

namespace openhcoll {

/// Applies HCOLL_TIMEOUT, HCOLL_CHECK and HCOLL_PROFILE to one call, over all of its chunks or, for
/// a persistent call, all of its starts.
class CallMonitor : Immovable {
 public:
  CallMonitor(Diagnosis& diagnosis, GroupView group, const CallDescription& description,
              const openhcoll_collective& collective, Roles roles);
  ~CallMonitor();

  /// This rank's own arguments are inconsistent, so the call must not be staged.
  bool is_bound_to_fail() const { return check_ && check_->is_bound_to_fail(); }

  /// Called around each run. The task of a nonblocking or persistent call stands in for `end`.
  void begin();
  void end();

  /// Runs `work`, which has not been started, unless the ranks disagree.
  Task run_monitored(Operation& operation, Task work);
  bool found_mismatch() const { return !agreed_; }

  /// In place of `begin` and a run, for a blocking call that the host runs. False if the ranks
  /// disagree. If the host `reports_its_return`, `end` follows.
  bool begin_on_host(Tag tag, bool reports_its_return);

  /// For a call whose request is the host's, which cannot wait for the check. So that runs beside
  /// the call, and ends the job if the ranks disagree. The first two need the engine's lock.
  void start_check_beside_host(Tag tag);
  bool is_checking_beside_host() const { return check_beside_host_ && !check_beside_host_->done(); }
  void await_check_beside_host();

  /// Around the time in which this thread waits or tests in the host.
  void enter_host();
  void leave_host();

  /// Must be called before the operation first starts.
  void observe(Operation& operation) {
    if (watchdog_) operation.pass_through(*watchdog_);
  }

 private:
  Task compare_calls(Operation& operation);
  Task compare_calls_or_end_job(Operation& operation);
  void end_with_host_watchdog();
  void record();

  Diagnosis& diagnosis_;
  GroupView group_;
  CallDescription description_;
  std::optional<Watchdog> watchdog_;
  std::optional<Check> check_;
  std::optional<Operation> check_beside_host_;
  Timing timing_;
  bool profiles_;
  bool has_compared_ = false;
  bool agreed_ = true;
  bool is_with_host_watchdog_ = false;
};

}  // namespace openhcoll
