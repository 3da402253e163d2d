#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/core/declined_request.hpp"
#include "runtime/core/gpu_routing.hpp"
#include "runtime/core/runtime.hpp"
#include "runtime/core/staged_request.hpp"
#include "runtime/monitor/recorded_calls.hpp"

namespace openhcoll {

/// One communicator: an identity and counts of its operations. Making one costs no message and no
/// shared resource, and its members are looked up at its first collective.
///
/// Every decision to decline rests on facts that are the same on all members.
class Context : Immovable {
 public:
  Context(Runtime& runtime, void* handle, Membership me, std::optional<Tag> identity)
      : runtime_(runtime),
        handle_(handle),
        me_(me),
        identified_(identity.has_value() || member_count() == 1) {
    number_from(identity.value_or(Tag{}));
  }

  Runtime& runtime() const { return runtime_; }

  void find_members(std::vector<int> processes);

  /// Collective, unless the context has an identity or cannot be served.
  void identify();
  std::optional<Tag> derive_identity();
  std::unique_ptr<Context> duplicate(void* handle);

  [[gnu::always_inline]] openhcoll_status run(const openhcoll_collective& collective) {
    const openhcoll_status outcome = run_by_either_path(collective);
    // Programs probe after a barrier for what was sent before it, and the host's own barrier would
    // have brought that in.
    if (collective.kind == OPENHCOLL_BARRIER && outcome != OPENHCOLL_DECLINED && member_count() > 1)
      runtime_.engine().drive_host();
    return outcome;
  }

  // A nonblocking collective and a persistent one. Null if it is declined.
  std::unique_ptr<Request> start(const openhcoll_collective& collective);
  std::unique_ptr<Request> prepare(const openhcoll_collective& collective);

  /// After a blocking call that `run` has declined.
  void end_host_call() {
    if (recorded_ && recorded_->is_in_call() && recorded_->end()) compare_arrivals();
    if (host_call_monitor_) end_monitored_call();
  }
  /// After a call that `start` or `prepare` has declined. Null if no switch watches it.
  std::unique_ptr<DeclinedRequest> end_host_start();
  /// Collective; see Arrivals.
  void compare_arrivals();
  /// Adds what it has recorded to the process's, under the engine's lock.
  void hand_over_recording();

  /// Empty if the members cannot be served.
  GroupView view() const { return view_of(group_); }

 private:
  static constexpr PlanCache::Routes no_routes{};
  static constexpr std::uint64_t calls_per_host_progress = 1024;
  /// The host MPIs match blocking and nonblocking calls apart, and programs rely on it. So each
  /// form has a sequence of tags, and new identities have one more.
  static constexpr std::size_t of_identities = all_forms.size();

  [[gnu::always_inline]] openhcoll_status run_by_either_path(
      const openhcoll_collective& collective) {
    if (static_cast<unsigned>(collective.kind) >= neighbor_kinds.front())
      return run_by_route_or_checked(collective);
    const openhcoll_status outcome = run_by_route(collective);
    if (outcome == OPENHCOLL_DECLINED) return run_checked(collective);
    take_tag(OPENHCOLL_BLOCKING);
    return outcome;
  }

  /// OPENHCOLL_DECLINED unless one of the open routes takes the blocking call. `run` runs it on
  /// one.
  [[gnu::always_inline]] openhcoll_status try_routes(Kind kind, auto run) {
    for (const FastRoute* route = (*routes_)[OPENHCOLL_BLOCKING][kind]; route != nullptr;
         route = route->next) {
      const openhcoll_status outcome = run(*route);
      if (outcome == OPENHCOLL_DECLINED) continue;
      route->counter->count(OPENHCOLL_BLOCKING, true);
      return outcome;
    }
    return OPENHCOLL_DECLINED;
  }

  /// Never in a concurrent runtime.
  bool needs_no_lock() const {
    return runtime_.surely_has_no_gpu() && !runtime_.has_work_in_background();
  }
  [[gnu::always_inline]] openhcoll_status run_by_route(const openhcoll_collective& collective) {
    if (!needs_no_lock()) return OPENHCOLL_DECLINED;
    return try_routes(collective.kind, [&](const FastRoute& route) {
      return route.run(route, *group_, upcoming_tags_[OPENHCOLL_BLOCKING], collective);
    });
  }
  bool start_blocking(FastRoute route, const openhcoll_collective& collective, Schedule& rest,
                      WaitingMessages& waiting);
  openhcoll_status run_by_other_route(const openhcoll_collective& collective);

  int member_count() const { return me_.size + me_.remote_size; }
  void number_from(Tag identity);

  /// Calls that never have to wait still drive the host MPI's progress now and then.
  Tag take_tag(std::size_t sequence) {
    const Tag taken = upcoming_tags_[sequence];
    upcoming_tags_[sequence].low = taken.of_operation(1).low;
    if ((taken.low >> Tag::stream_bits) % calls_per_host_progress == 0)
      runtime_.engine().drive_host();
    return taken;
  }
  /// HCOLL_CHECK holds a program to MPI's one order, so that it can report a call of another form.
  std::size_t sequence_of(Form form) const {
    return runtime_.settings().check ? OPENHCOLL_BLOCKING : form;
  }

  Tag take_blocking_tag(Kind kind);
  Tag take_request_tag(const openhcoll_collective& collective, Form form);

  openhcoll_status run_by_route_or_checked(const openhcoll_collective& collective);
  openhcoll_status run_checked(const openhcoll_collective& collective);
  openhcoll_status run_staged(const openhcoll_collective& collective, std::size_t bytes,
                              const StagedRequest::Setting& setting);
  std::unique_ptr<Request> start_plain(const FastRoute& route,
                                       const openhcoll_collective& collective, Engine::Lock& held);
  StagedRequest::Setting setting_for(const openhcoll_collective& collective, Form form,
                                     const PlanCache::SizedPlan& choice, std::size_t bytes);
  std::shared_ptr<CallMonitor> monitor_for(const openhcoll_collective& collective, Form form);
  const PlanCache::SizedPlan& choose_plan(const openhcoll_collective& collective, Form form,
                                          std::size_t bytes);
  bool must_be_reproducible(const openhcoll_collective& collective) const;
  bool may_take_fast_path(const PlanCache::SizedPlan& choice, std::size_t bytes) const;
  bool admit(const openhcoll_collective& collective, Form form);
  const char* reason_to_decline(const openhcoll_collective& collective, Form form);
  bool is_left_by_rule(const openhcoll_collective& collective, Form form, const Plan& plan,
                       Engine::Lock& held);
  openhcoll_status begin_host_call(const openhcoll_collective& collective);
  std::nullptr_t begin_host_start(const openhcoll_collective& collective, Form form);
  bool can_check_beside_host(const openhcoll_collective& collective, Form form);
  openhcoll_status only_record(const openhcoll_collective& collective);
  void end_monitored_call();
  bool is_for_gpu_aware_host(const openhcoll_collective& collective, Form form);
  void count_fallback(const openhcoll_collective& collective, Form form, const char* reason);
  bool can_be_served();
  bool can_progress_in_background() const;
  /// Agreeing on an identity would wait for a peer, which a nonblocking call must not.
  bool needs_warmup(Form form) const { return !identified_ && form == OPENHCOLL_NONBLOCKING; }

  Runtime& runtime_;
  const PlanCache::Routes* routes_ = &no_routes;
  std::array<Tag, of_identities + 1> upcoming_tags_;
  std::uint64_t calls_monitored_ = 0;
  void* handle_;
  Membership me_;
  bool identified_;
  bool members_known_ = false;
  bool only_records_ = false;  // then nothing depends on a call's admission
  GpuRouting gpu_routing_;
  std::shared_ptr<CallMonitor> host_call_monitor_;     // while the host runs a blocking call
  std::unique_ptr<DeclinedRequest> declined_request_;  // until the host has made its own
  std::unique_ptr<RecordedCalls> recorded_;            // null until a call is recorded
  std::map<int, std::uint64_t> reduces_by_root_;       // see take_request_tag
  std::shared_ptr<CommunicatorState> state_;           // null until a call is staged
  std::shared_ptr<Group> group_;                       // null if the members cannot be served
  std::shared_ptr<IntercommGroups> intercomm_;         // then `group_` has both of its groups
};

}  // namespace openhcoll
