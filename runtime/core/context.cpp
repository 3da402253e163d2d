#include "runtime/core/context.hpp"

#include "runtime/buffers/arguments.hpp"
#include "runtime/buffers/chunks.hpp"
#include "runtime/buffers/reproducible.hpp"
#include "runtime/buffers/user_op.hpp"
#include "runtime/monitor/call_monitor.hpp"
#include "runtime/monitor/diagnosis.hpp"

namespace openhcoll {
namespace {

/// For a call that has not been checked.
bool has_commutative_user_op(const openhcoll_collective& collective, const Host& host) {
  if (!reduces(family_of(collective.kind))) return false;
  const openhcoll_datatype* type = collective.receive.type;
  return collective.op == OPENHCOLL_HOST_OP_COMMUTATIVE && host.table().reduce != nullptr &&
         type != nullptr && type->struct_size >= least_size_of<openhcoll_datatype> &&
         type->size == type->extent;
}

}  // namespace

void Context::find_members(std::vector<int> processes) {
  if (me_.is_inter()) {
    intercomm_ = IntercommGroups::make(runtime_, std::move(processes), me_.size, me_.rank);
    if (intercomm_) group_ = intercomm_->both();
  } else {
    group_ = runtime_.make_group(std::move(processes), me_.rank);
  }
  members_known_ = true;
}

std::optional<Tag> Context::derive_identity() {
  if (!identified_) return std::nullopt;
  Tag& upcoming = upcoming_tags_[of_identities];
  return std::exchange(upcoming, upcoming.of_operation(1)).descendant();
}

void Context::number_from(Tag identity) {
  for (unsigned sequence = 0; sequence < upcoming_tags_.size(); ++sequence) {
    upcoming_tags_[sequence] = identity.of_sequence(sequence);
  }
}

std::unique_ptr<Context> Context::duplicate(void* handle) {
  auto copy = std::make_unique<Context>(runtime_, handle, me_, derive_identity());
  copy->group_ = group_;
  copy->intercomm_ = intercomm_;
  copy->members_known_ = members_known_;
  return copy;
}

/// Open MPI keeps a call from the ranks that have nothing to do in it. In these collectives the
/// others cannot tell, so they must not count their calls. A blocking call needs no tag of its own:
/// the messages between two ranks keep their order.
Tag Context::take_blocking_tag(Kind kind) {
  if (me_.is_inter() || is_among_neighbors(kind)) return upcoming_tags_[OPENHCOLL_BLOCKING];
  return take_tag(OPENHCOLL_BLOCKING);
}

/// The idle ranks of a reduce between two groups are not told its op, so they cannot know whether
/// the others leave it to the host. Such calls are therefore counted for each root apart, with the
/// tags that blocking calls leave unused there.
Tag Context::take_request_tag(const openhcoll_collective& collective, Form form) {
  if (!me_.is_inter() || collective.kind != OPENHCOLL_REDUCE) return take_tag(sequence_of(form));
  if (collective.root == OPENHCOLL_NO_RANK) return {};
  const int root = is_root(collective, me_) ? group_->layout.rank()
                                            : intercomm_->first_remote_rank() + collective.root;
  const int sequence = root + (form == OPENHCOLL_PERSISTENT ? member_count() : 0);
  return upcoming_tags_[OPENHCOLL_BLOCKING].of_operation(
      ++reduces_by_root_[sequence] * 2 * member_count() + sequence);
}

/// The kind may be unknown, or one whose calls are not counted.
openhcoll_status Context::run_by_route_or_checked(const openhcoll_collective& collective) {
  const bool is_known = static_cast<unsigned>(collective.kind) < kind_count;
  const openhcoll_status outcome = is_known ? run_by_route(collective) : OPENHCOLL_DECLINED;
  if (outcome == OPENHCOLL_DECLINED) return run_checked(collective);
  take_blocking_tag(collective.kind);
  return outcome;
}

/// What `run_by_route` leaves out: a user's op and concurrent threads. The open
/// routes are those for commutative ops.
openhcoll_status Context::run_by_other_route(const openhcoll_collective& collective) {
  Engine& engine = runtime_.engine();
  Engine::Lock held;
  if (!needs_no_lock()) {
    held = engine.lock();
    if (!runtime_.surely_has_no_gpu(held) || runtime_.has_work_in_background())
      return OPENHCOLL_DECLINED;
  }
  std::optional<UserOp> op;
  if (has_commutative_user_op(collective, runtime_.host()))
    op.emplace(runtime_.host(), held ? &engine : nullptr, collective);
  if (!op && !held) return OPENHCOLL_DECLINED;

  const Tag& tag = upcoming_tags_[OPENHCOLL_BLOCKING];
  return try_routes(collective.kind, [&](FastRoute route) {
    if (op) route.user_op = &op->reduction();
    if (!held) return route.run(route, *group_, tag, collective);
    Schedule rest;
    WaitingMessages waiting(engine, held);
    if (!route.start(route, *group_, tag, collective, rest, &waiting)) return OPENHCOLL_DECLINED;
    return waiting.finish(tag, rest);
  });
}

/// False, with nothing done, if the call is not one for the route.
bool Context::start_blocking(FastRoute route, const openhcoll_collective& collective,
                             Schedule& rest, WaitingMessages& waiting) {
  if (intercomm_) route.intercomm = &intercomm_->for_algorithms();
  return route.is_open() && route.start(route, *group_, upcoming_tags_[OPENHCOLL_BLOCKING],
                                        collective, rest, &waiting);
}

openhcoll_status Context::run_checked(const openhcoll_collective& collective) {
  if (only_records_) return only_record(collective);
  // Another communicator of this shape may have opened the route for the first call.
  if (routes_ == &no_routes && identified_ && !me_.is_inter() && can_be_served()) {
    routes_ = &group_->plans.routes();
    return run_by_route_or_checked(collective);
  }
  if (static_cast<unsigned>(collective.kind) < kind_count && routes_ != &no_routes) {
    const openhcoll_status outcome = run_by_other_route(collective);
    if (outcome != OPENHCOLL_DECLINED) {
      take_blocking_tag(collective.kind);
      return outcome;
    }
  }
  if (!admit(collective, OPENHCOLL_BLOCKING)) return begin_host_call(collective);
  const std::size_t bytes = selection_bytes(collective, me_);
  const bool is_in_host_memory = !uses_device_memory(collective, me_);

  Engine& engine = runtime_.engine();
  Engine::Lock held = engine.lock();
  const auto& choice = choose_plan(collective, OPENHCOLL_BLOCKING, bytes);
  if (is_left_by_rule(collective, OPENHCOLL_BLOCKING, choice.plan, held))
    return begin_host_call(collective);
  const Tag tag = upcoming_tags_[OPENHCOLL_BLOCKING];
  Schedule rest;
  WaitingMessages waiting(engine, held);
  const bool has_begun = is_in_host_memory && may_take_fast_path(choice, bytes) &&
                         !runtime_.has_work_in_background() &&
                         start_blocking(choice.route_for(bytes), collective, rest, waiting);
  choice.counter->count(OPENHCOLL_BLOCKING, has_begun);
  const openhcoll_status outcome = waiting.finish(tag, rest);
  held.unlock();
  if (!has_begun)
    return run_staged(collective, bytes,
                      setting_for(collective, OPENHCOLL_BLOCKING, choice, bytes));
  take_blocking_tag(collective.kind);
  return outcome;
}

openhcoll_status Context::run_staged(const openhcoll_collective& collective, std::size_t bytes,
                                     const StagedRequest::Setting& setting) {
  openhcoll_status outcome = OPENHCOLL_OK;
  const auto run_part = [&](const openhcoll_collective& part) {
    const openhcoll_status status =
        StagedRequest(runtime_, setting, take_blocking_tag(collective.kind), part,
                      OPENHCOLL_BLOCKING)
            .run();
    if (status != OPENHCOLL_OK) outcome = status;
    return outcome != OPENHCOLL_MISMATCH;
  };
  if (setting.monitor) setting.monitor->begin();
  if (runs_in_chunks(collective.kind, bytes) && !intercomm_) {
    run_in_chunks(runtime_.host(), collective, me_, run_part);
  } else {
    run_part(collective);
  }
  if (setting.monitor) setting.monitor->end();
  return outcome;
}

std::unique_ptr<Request> Context::start(const openhcoll_collective& collective) {
  if (static_cast<unsigned>(collective.kind) < kind_count) {
    Engine::Lock held = runtime_.engine().lock();
    for (const FastRoute* route = (*routes_)[OPENHCOLL_NONBLOCKING][collective.kind];
         route != nullptr && runtime_.surely_has_no_gpu(held); route = route->next) {
      if (auto request = start_plain(*route, collective, held)) return request;
    }
  }
  if (!admit(collective, OPENHCOLL_NONBLOCKING))
    return begin_host_start(collective, OPENHCOLL_NONBLOCKING);
  const std::size_t bytes = selection_bytes(collective, me_);
  const bool is_in_host_memory = !uses_device_memory(collective, me_);

  Engine::Lock held = runtime_.engine().lock();
  const auto& choice = choose_plan(collective, OPENHCOLL_NONBLOCKING, bytes);
  if (is_left_by_rule(collective, OPENHCOLL_NONBLOCKING, choice.plan, held))
    return begin_host_start(collective, OPENHCOLL_NONBLOCKING);
  if (is_in_host_memory && may_take_fast_path(choice, bytes) && !intercomm_) {
    if (auto request = start_plain(choice.route_for(bytes), collective, held)) return request;
  }
  held.unlock();
  auto request = std::make_unique<StagedRequest>(
      runtime_, setting_for(collective, OPENHCOLL_NONBLOCKING, choice, bytes),
      take_request_tag(collective, OPENHCOLL_NONBLOCKING), collective, OPENHCOLL_NONBLOCKING);
  request->start();
  return request;
}

/// Null, with nothing done, if the call is not one for the route. Otherwise it releases the lock.
std::unique_ptr<Request> Context::start_plain(const FastRoute& route,
                                              const openhcoll_collective& collective,
                                              Engine::Lock& held) {
  const Tag& tag = upcoming_tags_[OPENHCOLL_NONBLOCKING];
  Schedule rest;
  if (runtime_.engine().has_backlog() ||
      !route.start(route, *group_, tag, collective, rest, nullptr))
    return nullptr;
  route.counter->count(OPENHCOLL_NONBLOCKING, true);
  auto request = std::make_unique<Request>(runtime_, group_, tag, std::move(rest));
  held.unlock();
  take_tag(OPENHCOLL_NONBLOCKING);
  return request;
}

std::unique_ptr<Request> Context::prepare(const openhcoll_collective& collective) {
  if (!admit(collective, OPENHCOLL_PERSISTENT))
    return begin_host_start(collective, OPENHCOLL_PERSISTENT);
  const std::size_t bytes = selection_bytes(collective, me_);

  Engine::Lock held = runtime_.engine().lock();
  const auto& choice = choose_plan(collective, OPENHCOLL_PERSISTENT, bytes);
  if (is_left_by_rule(collective, OPENHCOLL_PERSISTENT, choice.plan, held))
    return begin_host_start(collective, OPENHCOLL_PERSISTENT);
  held.unlock();
  auto request = std::make_unique<StagedRequest>(
      runtime_, setting_for(collective, OPENHCOLL_PERSISTENT, choice, bytes),
      take_request_tag(collective, OPENHCOLL_PERSISTENT), collective, OPENHCOLL_PERSISTENT);
  ++runtime_.prepared_requests;
  return request;
}

StagedRequest::Setting Context::setting_for(const openhcoll_collective& collective, Form form,
                                            const PlanCache::SizedPlan& choice, std::size_t bytes) {
  if (!state_) state_ = std::make_shared<CommunicatorState>(runtime_.services());
  return {group_,
          me_,
          intercomm_,
          state_,
          choice,
          runtime_.diagnosis() != nullptr ? monitor_for(collective, form) : nullptr,
          may_take_fast_path(choice, bytes)};
}

/// The name is fetched now: by the time that a message needs it, the group may have been freed.
std::shared_ptr<CallMonitor> Context::monitor_for(const openhcoll_collective& collective,
                                                  Form form) {
  CallDescription description{collective.kind, form, ++calls_monitored_, &group_->layout,
                              &runtime_.diagnosis()->process().localities};
  runtime_.host().name_group(handle_, description.name);
  return std::make_shared<CallMonitor>(
      *runtime_.diagnosis(), view_of(group_), description, collective,
      Roles{me_, intercomm_ ? intercomm_->first_remote_rank() : 0});
}

/// For a call that has been admitted, so it also lets the next one skip the checks. It needs the
/// engine's lock.
const PlanCache::SizedPlan& Context::choose_plan(const openhcoll_collective& collective, Form form,
                                                 std::size_t bytes) {
  if (intercomm_) return group_->plans.between_groups(collective.kind);
  const bool may_need_fixed_order =
      runtime_.settings().reproducible && reduces(family_of(collective.kind));
  if (form != OPENHCOLL_PERSISTENT && runtime_.diagnosis() == nullptr && !may_need_fixed_order &&
      !runtime_.has_gpus_for_host()) {
    group_->plans.open_route(collective.kind, form);
    routes_ = &group_->plans.routes();
  }
  Traits traits = traits_of(collective, form);
  traits.fixed_order = must_be_reproducible(collective);
  return group_->plans.choose(collective.kind, traits, bytes);
}

bool Context::must_be_reproducible(const openhcoll_collective& collective) const {
  return runtime_.settings().reproducible && !me_.is_inter() &&
         order_affects_bits(collective, me_.size);
}

/// The monitors watch transfers, of which the fast path has none.
bool Context::may_take_fast_path(const PlanCache::SizedPlan& choice, std::size_t bytes) const {
  return bytes < choice.fast_byte_limit() && runtime_.diagnosis() == nullptr;
}

bool Context::admit(const openhcoll_collective& collective, Form form) {
  check_collective(collective, runtime_.host().table(), me_);
  // HCOLL_CHECK tells the other ranks too.
  require(!own_blocks_differ(collective, me_) || runtime_.settings().check,
          "the blocks sent and received differ in size");
  if (const char* reason = reason_to_decline(collective, form)) {
    count_fallback(collective, form, reason);
    return false;
  }
  if (needs_warmup(form)) {
    const Engine::Lock held = runtime_.engine().lock();
    runtime_.statistics().count_warmup(collective.kind, form);
    return false;
  }
  identify();
  runtime_.look_for_gpu_driver();
  if (!runtime_.has_gpus_for_host() || !is_for_gpu_aware_host(collective, form)) return true;
  count_fallback(collective, form, "long call for a GPU-aware MPI");
  return false;
}

bool Context::is_for_gpu_aware_host(const openhcoll_collective& collective, Form form) {
  const auto vote = [&](std::uint8_t ballot) {
    auto* const all = reinterpret_cast<std::byte*>(&ballot);
    runtime_.run_internally(*group_, take_tag(form), OPENHCOLL_ALLREDUCE,
                            {.send = all,
                             .receive = all,
                             .bytes = 1,
                             .reduction = &builtin_reductions[OPENHCOLL_UINT8][OPENHCOLL_BOR]});
    return ballot;
  };
  const bool has_fixed_order =
      me_.is_inter() ? runtime_.settings().reproducible && reduces(family_of(collective.kind))
                     : must_be_reproducible(collective);
  return !has_fixed_order && gpu_routing_.leaves_to_host(collective, form, me_, runtime_.host(),
                                                         runtime_.settings().gpu_threshold, vote);
}

const char* Context::reason_to_decline(const openhcoll_collective& collective, Form form) {
  const Settings& settings = runtime_.settings();
  if (!must_be_reproducible(collective)) {
    if (runtime_.recording() != nullptr) return "recording";
    if (!settings.takes[collective.kind][form]) return "switched off";
    if (member_count() < settings.smallest_communicator) return "small communicator";
  }

  // The progress thread would have to apply the op, and it may not call the host MPI.
  const bool has_host_op = reduces(family_of(collective.kind)) && is_host_op(collective.op);
  if (has_host_op && form != OPENHCOLL_BLOCKING && runtime_.host().table().drives_runtime == 0) {
    return "user op without a progress hook";
  }

  // The idle ranks are not told the op. They would wait in a check, or for an identity, while the
  // others had gone to the host.
  if (me_.is_inter() && collective.kind == OPENHCOLL_REDUCE && form != OPENHCOLL_BLOCKING &&
      (runtime_.diagnosis() != nullptr || !identified_)) {
    return "idle ranks cannot tell";
  }

  if (!can_be_served()) return "unreachable ranks";
  if (form != OPENHCOLL_BLOCKING && !can_progress_in_background())
    return "host's messages without a progress hook";
  // The usual warm-up is silent, but here the user must be warned.
  return needs_warmup(form) && must_be_reproducible(collective) ? "no blocking call yet" : nullptr;
}

bool Context::can_be_served() {
  if (!members_known_) find_members(runtime_.host().members(handle_, member_count()));
  return group_ != nullptr;
}

bool Context::can_progress_in_background() const {
  const bool uses_network = member_count() > 1 && group_->node_peers.transport == nullptr;
  return !uses_network || runtime_.engine().polls_network_in_background();
}

void Context::identify() {
  if (identified_ || !can_be_served()) return;
  const auto from_rank_0 = [&](Tag tag) {
    runtime_.host().bcast(handle_, std::as_writable_bytes(std::span(&tag, 1)));
    return tag;
  };
  Tag identity = from_rank_0(me_.rank == 0 ? runtime_.new_identity() : Tag{});
  if (intercomm_) {  // each group has the other's, and now gets its own back
    const Tag own = from_rank_0(identity);
    if (intercomm_->first_remote_rank() != 0) identity = own;
  }
  number_from(identity);
  identified_ = true;
}

}  // namespace openhcoll
