// The collectives whose data keeps its shape through the levels. A long message passes through them
// in segments, and the leaders work on one segment while their nodes work on its neighbours.
#include <array>

#include "algos/tiered/catalogue.hpp"
#include "kernels/reduce.hpp"

namespace openhcoll::tiered {
namespace {

/// Passes every segment through the stages in turn. Different stages run at the same time, and at
/// most one segment per stage is under way.
template <typename... Stages>
Task pipeline(Segments segments, Stages... stage) {
  if (segments.count() == 1) {
    (co_await stage(0), ...);
    co_return;
  }
  constexpr std::size_t depth = sizeof...(Stages);
  for (std::size_t tick = 0; tick < segments.count() + depth - 1; ++tick) {
    std::array<Task, depth> tasks;
    std::size_t lag = 0;
    // Before a stage's first segment, the unsigned index wraps around and is out of range too.
    ((tasks[lag] = tick - lag < segments.count() ? stage(tick - lag) : Task(), ++lag), ...);
    for (auto task = tasks.rbegin(); task != tasks.rend(); ++task) task->start();
    for (const Task& task : tasks) co_await task;
  }
}

/// The same call on other bytes, towards another root.
Call narrowed(Call call, const std::byte* send, Bytes receive, int root) {
  call.send = send;
  call.receive = receive.data();
  call.bytes = receive.size();
  call.root = root;
  return call;
}

}  // namespace

/// The node's ranks report to the leader and are released by it, with one byte for a signal.
Task barrier(Team team, Call call, const Plan& plan) {
  const auto& [arrive, across, release, unused] = plan.steps;
  std::array<std::byte, 1> signal{};
  call = narrowed(call, signal.data(), signal, 0);
  call.reduction = &builtin_reductions[OPENHCOLL_UINT8][OPENHCOLL_BOR];
  co_await arrive.run(team.node(), call);
  if (team.leads()) co_await across.run(team.leaders(), call);
  co_await release.run(team.node(), call);
}

Task bcast(Team team, Call call, const Plan& plan) {
  const Segments segments(call.bytes, plan.segment);
  const auto across = [&](std::size_t i) {
    if (!team.leads(call.root)) return Task();
    const int root_node = team.layout().node_of(call.root);
    return plan.steps[0].run(team.leaders(call.root),
                             narrowed(call, nullptr, segments[i].in(call.receive), root_node));
  };
  const auto down = [&](std::size_t i) {
    const int leader = team.leader_index(call.root);
    return plan.steps[1].run(team.node(),
                             narrowed(call, nullptr, segments[i].in(call.receive), leader));
  };
  co_await pipeline(segments, across, down);
}

Task reduce(Team team, Call call, const Plan& plan) {
  const Segments segments(call.bytes, plan.segment, call.reduction->element_bytes);
  const bool leads = team.leads(call.root);
  const bool is_root = team.layout().rank() == call.root;

  // Only the root has a buffer for the result. Other leaders take turns between two segments.
  const std::size_t held_segments = std::min(segments.count(), std::size_t{2});
  const Scratch held(leads && !is_root ? held_segments * segments[0].bytes : 0);
  const auto node_sum = [&](std::size_t i) {
    if (is_root) return segments[i].in(call.receive);
    return Bytes(leads ? held.data() + i % 2 * segments[0].bytes : nullptr, segments[i].bytes);
  };

  const auto up = [&](std::size_t i) {
    return plan.steps[0].run(team.node(), narrowed(call, segments[i].in(call.send).data(),
                                                   node_sum(i), team.leader_index(call.root)));
  };
  const auto across = [&](std::size_t i) {
    if (!leads) return Task();
    const int root_node = team.layout().node_of(call.root);
    return plan.steps[1].run(team.leaders(call.root),
                             narrowed(call, node_sum(i).data(), node_sum(i), root_node));
  };
  co_await pipeline(segments, up, across);
}

Task allreduce(Team team, Call call, const Plan& plan) {
  const Segments segments(call.bytes, plan.segment, call.reduction->element_bytes);
  const auto on_result = [&](std::size_t i) {
    const Bytes result = segments[i].in(call.receive);
    return narrowed(call, result.data(), result, 0);
  };
  const auto up = [&](std::size_t i) {
    Call step = on_result(i);
    step.send = segments[i].in(call.send).data();
    return plan.steps[0].run(team.node(2), step);
  };
  const auto across = [&](std::size_t i) {
    return team.leads() ? plan.steps[1].run(team.leaders(), on_result(i)) : Task();
  };
  const auto down = [&](std::size_t i) { return plan.steps[2].run(team.node(3), on_result(i)); };
  co_await pipeline(segments, up, across, down);
}

}  // namespace openhcoll::tiered
