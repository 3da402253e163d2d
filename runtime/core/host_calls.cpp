// The calls that a context leaves to the host: they are counted, and some switches watch them.
#include "runtime/core/context.hpp"
#include "runtime/monitor/call_monitor.hpp"

namespace openhcoll {

void Context::count_fallback(const openhcoll_collective& collective, Form form,
                             const char* reason) {
  const bool is_recorded = runtime_.recording() != nullptr && can_be_served();
  const Engine::Lock held = runtime_.engine().lock();
  if (is_recorded) {
    Recording::Row& row =
        runtime_.recording()->count(collective, form, me_, group_->layout.shape());
    if (form == OPENHCOLL_BLOCKING) watched_ = {.row = &row};
  }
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

/// For a blocking call that all ranks have declined.
openhcoll_status Context::begin_host_call(const openhcoll_collective& collective) {
  const bool is_wanted = runtime_.diagnosis() != nullptr || runtime_.recording() != nullptr;
  if (!is_wanted || !can_be_served()) return OPENHCOLL_DECLINED;
  identify();
  WatchedCall call = std::exchange(watched_, std::nullopt).value_or(WatchedCall());
  const bool reports_its_return = runtime_.host().table().reports_declined_calls != 0;
  if (runtime_.diagnosis() != nullptr) {
    call.monitor = monitor_for(collective, OPENHCOLL_BLOCKING);
    if (!call.monitor->begin_on_host(take_blocking_tag(collective.kind), reports_its_return))
      return OPENHCOLL_MISMATCH;
  }
  call.is_on_all_ranks = !me_.is_inter() && !is_among_neighbors(collective.kind) && me_.size > 1;
  call.synchronises = call.is_on_all_ranks && synchronises(collective);
  call.begun = now();
  if (reports_its_return) watched_ = std::move(call);
  return OPENHCOLL_DECLINED;
}

void Context::end_watched_call() {
  const Nanoseconds ended = now();
  const WatchedCall call = std::exchange(watched_, std::nullopt).value_or(WatchedCall());
  if (call.monitor) call.monitor->end();
  if (call.row == nullptr) return;
  Engine::Lock held = runtime_.engine().lock();
  call.row->time += ended - call.begun;
  held.unlock();
  if (!call.is_on_all_ranks) return;
  if (!arrivals_) arrivals_ = std::make_unique<Arrivals>(group_->layout.node_count() == 1);
  arrivals_->add(*call.row, call.begun, ended);
  if (call.synchronises && arrivals_->has_batch()) compare_arrivals();
}

void Context::compare_arrivals() {
  if (!arrivals_) return;
  arrivals_->compare([&](std::span<Nanoseconds> values) {
    auto* const bytes = reinterpret_cast<std::byte*>(values.data());
    runtime_.run_internally(*group_, take_tag(OPENHCOLL_BLOCKING), OPENHCOLL_ALLREDUCE,
                            {.send = bytes,
                             .receive = bytes,
                             .bytes = values.size_bytes(),
                             .reduction = &builtin_reductions[OPENHCOLL_INT64][OPENHCOLL_MAX]});
  });
  const Engine::Lock held = runtime_.engine().lock();
  arrivals_->account();
}

}  // namespace openhcoll
