#include "runtime/monitor/diagnosis.hpp"

#include <algorithm>
#include <iterator>
#include <thread>

#include "runtime/monitor/call_monitor.hpp"

namespace openhcoll {

template <typename MakeTask>
void Diagnosis::run_on_world(MakeTask make_task) {
  run_service(process_.engine, world_, tag_, make_task);
}

Diagnosis::Diagnosis(const ProcessView& process, GroupView world, Tag tag)
    : process_(process), world_(std::move(world)), tag_(tag), host_watchdog_(process) {
  const Settings& settings = process.settings;
  if (settings.profile && !world_.layout && process.host.rank() == 0) {
    log_line("HCOLL_PROFILE: there will be no report, since not all ranks can reach each other");
  }
  if (settings.trace_file.empty() || !world_.layout) return;
  trace_.emplace(settings.trace_file);
  run_on_world([&](const ServiceCollective& all) { return trace_->start(all.channel()); });
}

void Diagnosis::record(const CallDescription& description, const Timing& timing) {
  profile_.record(description, timing);
  if (trace_) trace_->record(description, timing);
}

void Diagnosis::write_own_trace() const {
  const int rank = process_.host.rank();
  if (trace_) trace_->write_own(rank, process_.localities.host_name_of(rank));
}

void Diagnosis::check_beside_host(std::shared_ptr<CallMonitor> monitor, Tag tag) {
  const Engine::Lock held = process_.engine.lock();
  // Only when the list has doubled, so that a start costs the same however many are pending.
  if (checking_.size() >= 2 * checking_at_last_sweep_) {
    std::erase_if(checking_, [](const auto& one) { return !one->is_checking_beside_host(); });
    checking_at_last_sweep_ = checking_.size();
  }
  checking_.emplace_back(std::move(monitor))->start_check_beside_host(tag);
}

/// After the barrier, every rank has begun all checks that it ever will. One that does not end soon
/// is for a call that some rank never joined, and is abandoned like the program's request.
void Diagnosis::end_checks_beside_host() {
  if (world_.layout) run_on_world(barrier);
  const auto is_checking = [](const auto& monitor) { return monitor->is_checking_beside_host(); };
  Engine::Lock held = process_.engine.lock();
  for (const Nanoseconds end = now() + 2 * second;
       std::ranges::any_of(checking_, is_checking) && (now() < end || !world_.layout);) {
    process_.engine.poll();
    held.unlock();
    std::this_thread::yield();
    held.lock();
  }
  static auto& abandoned = *new std::deque<std::shared_ptr<CallMonitor>>;  // the engine has them
  std::ranges::copy_if(std::exchange(checking_, {}), std::back_inserter(abandoned), is_checking);
}

std::optional<ProfileReport> Diagnosis::finish() {
  if (process_.settings.check) end_checks_beside_host();
  if (!process_.settings.profile || !world_.layout) return std::nullopt;
  ProfileReport report;
  run_on_world([&](const ServiceCollective& all) {
    return profile_.gather(all, *world_.patterns, process_.localities, report);
  });
  if (trace_) {
    const char* host = process_.localities.host_name_of(process_.host.rank());
    run_on_world([&](const ServiceCollective& all) { return trace_->write(all.channel(), host); });
  }
  return report;
}

}  // namespace openhcoll
