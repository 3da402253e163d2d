#include "runtime/monitor/call_monitor.hpp"

#include "runtime/buffers/staging.hpp"

namespace openhcoll {

CallMonitor::CallMonitor(Diagnosis& diagnosis, GroupView group, const CallDescription& description,
                         const openhcoll_collective& collective, Roles roles)
    : diagnosis_(diagnosis),
      group_(std::move(group)),
      description_(description),
      profiles_(diagnosis.process().settings.profile) {
  const Settings& settings = diagnosis.process().settings;
  if (settings.timeout_seconds > 0) watchdog_.emplace(diagnosis.process(), description_);
  if (!settings.check && !profiles_) return;

  BlockBytes blocks(collective, roles);
  timing_.bytes = block_sizes_of(collective.kind) == BlockSizes::pairwise || roles.me.is_inter()
                      ? blocks.largest()
                      : selection_bytes(collective, roles.me);
  if (settings.check) check_.emplace(collective, description_, roles.me, std::move(blocks));
}

void CallMonitor::begin() {
  has_compared_ = false;
  if (profiles_) timing_ = {.bytes = timing_.bytes, .begun = now()};
}

void CallMonitor::end() {
  end_with_host_watchdog();
  if (!profiles_) return;
  const Engine::Lock held = diagnosis_.process().engine.lock();
  record();
}

CallMonitor::~CallMonitor() { end_with_host_watchdog(); }

void CallMonitor::enter_host() {
  is_with_host_watchdog_ = watchdog_.has_value();
  if (is_with_host_watchdog_) diagnosis_.host_watchdog().enter(description_);
}

void CallMonitor::leave_host() {
  if (is_with_host_watchdog_) diagnosis_.host_watchdog().leave(description_);
}

void CallMonitor::end_with_host_watchdog() {
  if (std::exchange(is_with_host_watchdog_, false)) diagnosis_.host_watchdog().end(description_);
}

void CallMonitor::start_check_beside_host(Tag tag) {
  Engine& engine = diagnosis_.process().engine;
  Operation& operation = check_beside_host_.emplace(engine, tag);
  observe(operation);
  engine.start(operation, compare_calls_or_end_job(operation), {});
}

void CallMonitor::await_check_beside_host() {
  if (!check_beside_host_) return;
  Engine& engine = diagnosis_.process().engine;
  Engine::Lock held = engine.lock();
  engine.wait(*check_beside_host_, held);
}

Task CallMonitor::compare_calls_or_end_job(Operation& operation) {
  co_await compare_calls(operation);
  if (watchdog_) watchdog_->end_run();
  if (!agreed_) {
    diagnosis_.process().host.fatal("HCOLL_CHECK cannot stop a call that the host has begun",
                                    Host::Thread::ours);
  }
}

bool CallMonitor::begin_on_host(Tag tag, bool reports_its_return) {
  begin();
  Engine& engine = diagnosis_.process().engine;
  Operation operation(engine, tag);
  observe(operation);
  Engine::Lock held = engine.lock();
  engine.run(operation, run_monitored(operation, {}), held);
  held.unlock();
  if (agreed_ && reports_its_return) enter_host();
  return agreed_;
}

void CallMonitor::record() {
  timing_.ended = now();
  diagnosis_.record(description_, timing_);
}

Task CallMonitor::run_monitored(Operation& operation, Task work) {
  if (!std::exchange(has_compared_, true) && (check_ || profiles_)) {
    co_await compare_calls(operation);
  }
  if (agreed_) co_await work;
  if (watchdog_) watchdog_->end_run();
  if (profiles_ && description_.form != OPENHCOLL_BLOCKING) record();
}

// Only in a blocking call do all ranks poll the service collective without pause, and so leave it
// together. The search for a late rank depends on that.
Task CallMonitor::compare_calls(Operation& operation) {
  const ServiceCollective service(operation, group_);
  const Nanoseconds arrived = now();
  const bool seeks_late_rank = profiles_ && description_.form == OPENHCOLL_BLOCKING;
  if (check_) {
    co_await check_->run(service, agreed_);
  } else if (seeks_late_rank) {
    co_await barrier(service);
  }
  if (seeks_late_rank && agreed_) {
    co_await find_late_rank(service, *group_.layout, arrived, timing_);
  }
}

}  // namespace openhcoll
