#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "progress/operation.hpp"
#include "runtime/monitor/call_description.hpp"
#include "runtime/monitor/clock.hpp"
#include "runtime/monitor/view.hpp"

namespace openhcoll {

/// When a call that is stuck is reported, and when it ends the job. `reported_at` is 0 before the
/// first report.
struct TimeoutRule {
  /// The delay between a report and the abort, so that other stuck ranks can report too.
  static constexpr Nanoseconds grace = 2 * second;

  explicit TimeoutRule(const Settings& settings)
      : timeout(std::llround(settings.timeout_seconds * second)),
        check_interval(std::min(timeout / 8, second / 2)),
        aborts(settings.timeout_aborts) {}

  bool is_report_due(Nanoseconds stuck_for, Nanoseconds reported_at) const {
    return (reported_at == 0 || !aborts) && stuck_for >= std::max(timeout, 2 * reported_at);
  }
  bool ends_job(Nanoseconds stuck_for, Nanoseconds reported_at) const {
    return reported_at != 0 && aborts && stuck_for >= reported_at + grace;
  }

  Nanoseconds timeout;
  Nanoseconds check_interval;
  bool aborts;
};

[[noreturn]] void end_job_after_timeout(const Host& host, Host::Thread thread);
void log_late_finish(const CallDescription& call);

/// HCOLL_TIMEOUT. An operation's transfers pass through it to the engine, so it knows what is in
/// flight and sends nothing itself. It counts only the time in which the rank polls and no data
/// moves.
class Watchdog final : public Observer, Immovable {
 public:
  Watchdog(const ProcessView& process, const CallDescription& description);

  void send(Transfer& transfer) override;
  void receive(Transfer& transfer) override;
  void poll_until(Pending& batch, std::function<bool()> is_done) override;
  bool can_multicast_to(int process) const override;
  void on_retired(const Transfer& transfer) override;
  void on_idle() override;

  /// At the end of each run.
  void end_run();

 private:
  struct Awaited {
    const Transfer* transfer;
    int process;
    bool is_one_of_many;  // a destination of a multicast; the one that is late is unknown
  };

  /// True if the job is to end.
  bool check_progress(Nanoseconds time);
  std::vector<int> awaited_ranks() const;

  const ProcessView process_;
  const CallDescription& description_;
  TimeoutRule rule_;
  std::atomic<Nanoseconds> last_check_{0};

  // The engine's lock guards the rest.
  std::vector<Awaited> awaited_;
  std::uint64_t retired_ = 0;
  std::optional<std::pair<std::uint64_t, std::size_t>> progress_seen_;  // transfers and bytes
  Nanoseconds stuck_for_ = 0;
  Nanoseconds reported_at_ = 0;
  bool has_reported_ = false;
};

}  // namespace openhcoll
