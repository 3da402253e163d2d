#include "runtime/core/staged_request.hpp"

#include "runtime/buffers/chunks.hpp"
#include "runtime/core/columns.hpp"
#include "runtime/core/runtime.hpp"
#include "runtime/monitor/call_monitor.hpp"

namespace openhcoll {
namespace {

constexpr openhcoll_collective nothing_to_stage{.kind = OPENHCOLL_BARRIER};

/// A program may hold thousands of persistent requests.
constexpr std::size_t most_scratch_kept = 4 * kib;

/// Only where all ranks can tell, or no rank passes on another's blocks.
bool moves_nothing(Kind kind, const Staging& staging, Membership me) {
  const bool may_stay_out = block_sizes_of(kind) != BlockSizes::pairwise || me.is_inter();
  return kind != OPENHCOLL_BARRIER && may_stay_out && staging.demands().longest_block == 0;
}

}  // namespace

StagedRequest::StagedRequest(Runtime& runtime, const Setting& setting, Tag tag,
                             const openhcoll_collective& collective, Form form)
    : Request(runtime, setting.group, tag, form),
      state_(setting.state),
      intercomm_(setting.intercomm),
      choice_(setting.choice),
      monitor_(setting.monitor),
      chunked_packing_(form == OPENHCOLL_BLOCKING && !intercomm_
                           ? nullptr
                           : ChunkedPacking::for_call(runtime, collective, setting.me)),
      staging_(runtime.host(), runtime.engine(),
               chunked_packing_ || (monitor_ && monitor_->is_bound_to_fail()) ? nothing_to_stage
                                                                              : collective,
               setting.me),
      moves_nothing_(moves_nothing(collective.kind, staging_, setting.me)),
      runs_in_chunks_(runs_in_chunks(collective.kind, staging_.call().bytes)),
      runs_in_columns_(!intercomm_ &&
                       runs_in_columns(collective.kind, staging_.call(), setting.me.size)),
      is_fast_(setting.may_take_fast_path && !moves_nothing_ && !staging_.has_view() &&
               !runs_in_columns_ && staging_.demands().longest_block < choice_.fast_byte_limit()) {
  staging_.call().take_surroundings_of(
      {.patterns = &group_->patterns,
       .state = state_.get(),
       .history = form == OPENHCOLL_BLOCKING ? state_.get() : &history_,
       .intercomm = intercomm_ ? &intercomm_->for_algorithms() : nullptr});
  if (monitor_) monitor_->observe(operation_);
  if (form != OPENHCOLL_PERSISTENT) return;

  const Engine::Lock held = runtime.engine().lock();
  choice_.counter->count(form, is_fast_);
  if (!is_fast_) return;
  run_plan_on({});
  keeps_schedule_ = schedule_.scratch_bytes() <= most_scratch_kept;
  if (!keeps_schedule_) schedule_ = {};
}

void StagedRequest::run_plan_on(EagerLink link) {
  Port port(link, group_->ranks, schedule_);
  choice_.plan.run(port, Subgroups(group_->layout), staging_.call());
}

Task StagedRequest::task() {
  if (monitor_) return monitor_->run_monitored(operation_, planned_task());
  return planned_task();
}

Task StagedRequest::planned_task() {
  const Team team(operation_, group_->layout);
  if (chunked_packing_) return chunked_packing_->run(choice_.plan, team, staging_.call());
  if (moves_nothing_) return {};
  if (runs_in_chunks_) return run_bytes_in_chunks(choice_.plan, team, staging_.call());
  if (runs_in_columns_) return run_in_columns(choice_.plan, team, staging_.call());
  return choice_.plan.run(team, staging_.call());
}

openhcoll_status StagedRequest::run() {
  staging_.pack();
  Engine& engine = runtime_.engine();
  Engine::Lock held = engine.lock();
  if (is_fast_ && !runtime_.has_work_in_background()) {
    ++choice_.counter->calls[OPENHCOLL_BLOCKING].fast;
    WaitingMessages waiting(engine, held);
    run_plan_on({waiting, operation_.tag()});
    if (waiting.finish(operation_.tag(), schedule_) != OPENHCOLL_OK) operation_.note_truncation();
  } else {
    engine.run(operation_, task(), held);
  }
  held.unlock();
  return conclude();
}

// Packing and unpacking call the host MPI, so they happen here and in `conclude`, on the caller's
// thread. Whatever a peer waits for in between can run on any thread.
void StagedRequest::start() {
  if (monitor_) monitor_->begin();
  staging_.pack();
  Engine& engine = runtime_.engine();
  Engine::Lock held = engine.lock();
  // An eager send would overtake the last run's, if that is still in the backlog.
  const bool is_fast = is_fast_ && !engine.has_backlog();
  choice_.counter->count(form(), is_fast);
  if (is_fast) return start_on_fast_path(held);
  activate();
  engine.start(operation_, task(),
               chunked_packing_ ? chunked_packing_->demands() : staging_.demands());
}

void StagedRequest::start_on_fast_path(Engine::Lock& held) {
  if (keeps_schedule_) {
    schedule_.rewind();
    schedule_.advance(runtime_.engine(), operation_.tag());
  } else {
    run_plan_on({runtime_.engine(), operation_.tag()});
  }
  if (!schedule_.done()) return continue_in_background(staging_.calls_host());
  operation_.forget_truncation();
  held.unlock();
  conclude();
}

openhcoll_status StagedRequest::conclude() {
  if (monitor_ && monitor_->found_mismatch()) return outcome_ = OPENHCOLL_MISMATCH;
  if (!keeps_schedule_) schedule_ = {};
  staging_.unpack();
  return staging_.truncates_own_block() ? outcome_ = OPENHCOLL_TRUNCATED : Request::conclude();
}

}  // namespace openhcoll
