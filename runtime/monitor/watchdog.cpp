#include "runtime/monitor/watchdog.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace openhcoll {

void end_job_after_timeout(const Host& host, Host::Thread thread) {
  host.fatal("HCOLL_TIMEOUT ran out; HCOLL_TIMEOUT_ACTION=wait would keep waiting", thread,
             "timeout");
}

void log_late_finish(const CallDescription& call) {
  log_line("HCOLL_TIMEOUT: " + call.rank(call.layout->rank()) + " has after all finished " +
           call.in_words());
}

Watchdog::Watchdog(const ProcessView& process, const CallDescription& description)
    : process_(process), description_(description), rule_(process.settings) {}

void Watchdog::send(Transfer& transfer) {
  for (const int process : transfer.destinations()) {
    awaited_.push_back({&transfer, process, transfer.multicast_size > 1});
  }
  process_.engine.send(transfer);
}

void Watchdog::receive(Transfer& transfer) {
  awaited_.push_back({&transfer, transfer.peer, false});
  process_.engine.receive(transfer);
}

void Watchdog::poll_until(Pending& batch, std::function<bool()> is_done) {
  process_.engine.poll_until(batch, std::move(is_done));
}

bool Watchdog::can_multicast_to(int process) const {
  return process_.engine.can_multicast_to(process);
}

void Watchdog::on_retired(const Transfer& transfer) {
  ++retired_;
  std::erase_if(awaited_, [&](const Awaited& one) { return one.transfer == &transfer; });
}

void Watchdog::on_idle() {
  const Nanoseconds time = now();
  if (time - last_check_.load(std::memory_order_relaxed) < rule_.check_interval ||
      !check_progress(time))
    return;
  end_job_after_timeout(process_.host, Host::Thread::hosts);
}

bool Watchdog::check_progress(Nanoseconds time) {
  const Engine::Lock held = process_.engine.lock();
  const Nanoseconds gap = time - last_check_.exchange(time, std::memory_order_relaxed);
  std::pair<std::uint64_t, std::size_t> progress{retired_, 0};
  for (const Awaited& one : awaited_) progress.second += one.transfer->moved;
  if (std::exchange(progress_seen_, progress) != progress || awaited_.empty()) {
    stuck_for_ = reported_at_ = 0;
    return false;
  }

  // A longer gap does not count in full: the rank was computing or stopped, not waiting.
  stuck_for_ += std::min(gap, 2 * rule_.check_interval);
  if (!rule_.is_report_due(stuck_for_, reported_at_))
    return rule_.ends_job(stuck_for_, reported_at_);
  reported_at_ = stuck_for_;
  has_reported_ = true;
  log_line("HCOLL_TIMEOUT: " + description_.rank(description_.layout->rank()) + " has waited " +
           format_decimal(in_seconds(stuck_for_), 1) + " s for " +
           description_.ranks(awaited_ranks()) + " in " + description_.in_words());
  return false;
}

void Watchdog::end_run() {
  if (std::exchange(has_reported_, false)) log_late_finish(description_);
}

std::vector<int> Watchdog::awaited_ranks() const {
  const bool only_multicasts = std::ranges::all_of(awaited_, &Awaited::is_one_of_many);
  std::set<int> processes;
  for (const Awaited& one : awaited_) {
    if (only_multicasts || !one.is_one_of_many) processes.insert(one.process);
  }
  std::vector<int> ranks;
  for (int rank = 0; rank < description_.layout->size(); ++rank) {
    if (processes.contains(description_.layout->processes()[rank])) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace openhcoll
