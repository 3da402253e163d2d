// The calls that a context leaves to the host: they are counted, and some switches watch them.
#include "runtime/core/context.hpp"
#include "runtime/monitor/call_monitor.hpp"

namespace openhcoll {

void Context::count_fallback(const openhcoll_collective& collective, Form form,
                             const char* reason) {
  const Engine::Lock held = runtime_.engine().lock();
  const bool is_first = runtime_.statistics().count_fallback(collective.kind, form, reason);
  if (is_first && me_.rank == 0 && must_be_reproducible(collective)) {
    log_line("HCOLL_REPRODUCIBLE: " + name_of(collective.kind, form) + " is left to the host (" +
             reason + "), which may add in another order");
  }
}

/// If so, it releases the lock.
bool Context::is_left_by_rule(const openhcoll_collective& collective, Form form, const Plan& plan,
                              Engine::Lock& held) {
  if (!plan.is_for_host()) return false;
  runtime_.statistics().count_fallback(collective.kind, form, "chosen by a rule");
  held.unlock();
  return true;
}

/// For a nonblocking or persistent call that all ranks have declined.
std::nullptr_t Context::begin_host_start(const openhcoll_collective& collective, Form form) {
  if (!runtime_.watches_host_calls() || !can_be_served()) return nullptr;
  std::shared_ptr<CallMonitor> monitor;
  if (runtime_.diagnosis() != nullptr) {
    monitor = monitor_for(collective, form);
    if (can_check_beside_host(collective, form))
      runtime_.diagnosis()->check_beside_host(monitor, take_request_tag(collective, form));
  }
  std::optional<Recording::Entry> entry;
  if (runtime_.recording() != nullptr) {
    const Engine::Lock held = runtime_.engine().lock();
    entry = runtime_.recording()->entry_for(collective, form, me_, group_->layout.shape());
  }
  declined_request_ = std::make_unique<DeclinedRequest>(runtime_, form, std::move(monitor), entry);
  return nullptr;
}

/// The idle ranks of a reduce between two groups may never be offered the call.
bool Context::can_check_beside_host(const openhcoll_collective& collective, Form form) {
  if (!runtime_.settings().check || (me_.is_inter() && collective.kind == OPENHCOLL_REDUCE) ||
      needs_warmup(form) || !can_progress_in_background())
    return false;
  identify();
  return true;
}

std::unique_ptr<DeclinedRequest> Context::end_host_start() {
  if (declined_request_) declined_request_->leave(false, 1);
  return std::move(declined_request_);
}

/// For a blocking call that all ranks have declined.
openhcoll_status Context::begin_host_call(const openhcoll_collective& collective) {
  if (!runtime_.watches_host_calls() || !can_be_served()) return OPENHCOLL_DECLINED;
  identify();
  const bool reports_its_return = runtime_.host().table().reports_declined_calls != 0;
  if (runtime_.diagnosis() != nullptr) {
    std::shared_ptr monitor = monitor_for(collective, OPENHCOLL_BLOCKING);
    if (!monitor->begin_on_host(take_blocking_tag(collective.kind), reports_its_return))
      return OPENHCOLL_MISMATCH;
    if (reports_its_return) host_call_monitor_ = std::move(monitor);
  }
  if (runtime_.recording() == nullptr) return OPENHCOLL_DECLINED;
  if (!recorded_) recorded_ = std::make_unique<RecordedCalls>(me_, group_->layout.shape());
  only_records_ = runtime_.diagnosis() == nullptr && !runtime_.settings().reproducible;
  recorded_->begin(collective);
  return OPENHCOLL_DECLINED;
}

/// A program may call every few microseconds, and the recording must not slow it down.
openhcoll_status Context::only_record(const openhcoll_collective& collective) {
  check_collective(collective, runtime_.host().table(), me_);
  recorded_->count_unadmitted(collective.kind);
  recorded_->begin(collective);
  return OPENHCOLL_DECLINED;
}

void Context::end_monitored_call() { std::exchange(host_call_monitor_, nullptr)->end(); }

void Context::hand_over_recording() {
  if (!recorded_) return;
  recorded_->add_to(*runtime_.recording(), runtime_.statistics());
  only_records_ = false;
  recorded_.reset();
}

void Context::compare_arrivals() {
  if (!recorded_) return;
  recorded_->compare_arrivals([&](std::span<Nanoseconds> values) {
    auto* const bytes = reinterpret_cast<std::byte*>(values.data());
    runtime_.run_internally(*group_, take_tag(OPENHCOLL_BLOCKING), OPENHCOLL_ALLREDUCE,
                            {.send = bytes,
                             .receive = bytes,
                             .bytes = values.size_bytes(),
                             .reduction = &builtin_reductions[OPENHCOLL_INT64][OPENHCOLL_MAX]});
  });
}

}  // namespace openhcoll
