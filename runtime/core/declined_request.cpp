#include "runtime/core/declined_request.hpp"

#include <algorithm>

#include "runtime/core/runtime.hpp"
#include "runtime/monitor/call_monitor.hpp"

namespace openhcoll {

DeclinedRequest::DeclinedRequest(Runtime& runtime, Form form, std::shared_ptr<CallMonitor> monitor,
                                 std::optional<Recording::Entry> recorded)
    : runtime_(runtime), monitor_(std::move(monitor)), recorded_(recorded) {
  if (form == OPENHCOLL_NONBLOCKING) enter(OPENHCOLL_STARTING);
}

void DeclinedRequest::enter(openhcoll_activity activity) {
  if (activity == OPENHCOLL_STARTING) {
    is_running_ = true;
    if (monitor_) monitor_->begin();
    if (recorded_) {
      const Engine::Lock held = runtime_.engine().lock();
      recorded_->count();
    }
  } else if (monitor_ && is_running_) {
    if (activity == OPENHCOLL_WAITING) monitor_->await_check_beside_host();
    monitor_->enter_host();
  }
  entered_ = now();
}

void DeclinedRequest::leave(bool is_complete, int requests) {
  if (!is_running_) return;
  is_running_ = !is_complete;
  if (recorded_) {
    const Nanoseconds share = (now() - entered_) / std::max(requests, 1);
    const Engine::Lock held = runtime_.engine().lock();
    recorded_->row->time += share;
  }
  if (monitor_) is_complete ? monitor_->end() : monitor_->leave_host();
}

}  // namespace openhcoll
