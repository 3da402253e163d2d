#include "runtime/core/fast_route.hpp"

#include <array>
#include <type_traits>
#include <utility>

#include "algos/one_round.hpp"
#include "runtime/buffers/plain_call.hpp"
#include "runtime/core/group.hpp"

namespace openhcoll {
namespace {

/// Lasts as long as the schedule, whose actions may refer to the lists of blocks.
struct RoomInSchedule {
  Schedule& schedule;

  std::byte* bytes(std::size_t size) const { return schedule.scratch(size).data(); }
  std::span<Block> blocks(int /*side*/, std::size_t ranks) const {
    return {reinterpret_cast<Block*>(bytes(ranks * sizeof(Block))), ranks};
  }
};

/// For a one-round algorithm, whose actions hold plain addresses.
struct RoomOnStack : RoomInSchedule {
  static constexpr std::size_t most_ranks = 32;

  explicit RoomOnStack(Schedule& rest) : RoomInSchedule{rest} {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): chosen at compile time
  std::span<Block> blocks(int side, std::size_t ranks) {
    if (ranks > most_ranks) return RoomInSchedule::blocks(side, ranks);
    return {reinterpret_cast<Block*>(lists[side].data()), ranks};
  }

  alignas(Block) std::array<std::array<std::byte, most_ranks * sizeof(Block)>, 2> lists;
};

/// Runs `body(call)` on the port, if the collective is one for this route. Only a route that is not
/// inlined down to the rings packs data, so that the others stay short.
template <Kind kind, typename Room, typename Link>
bool enter(const FastRoute& route, BasicPort<Link>& port, Room room,
           const openhcoll_collective& collective, auto body) {
  if (family_of(kind) == Family::alltoall &&
      (collective.in_place != 0) != route.is_for_alltoall_in_place) {
    return false;
  }
  ShortPacking packing(room.schedule);
  PlainCall<kind, Room> plain(collective, port.size(), port.rank(), route.least_bytes,
                              route.byte_limit, route.user_op, room,
                              std::is_base_of_v<EagerLink, Link> ? &packing : nullptr);
  Call call;
  if (!plain.describe(call)) return false;
  body(call);
  packing.unpack_results(port);
  if (plain.final_place() != nullptr) {
    port.wait();
    port.copy(plain.final_place(), call.output());
  }
  return true;
}

template <Kind kind, typename AnyPort>
bool enter_one_round(const FastRoute& route, AnyPort& port, const openhcoll_collective& collective,
                     Schedule& rest) {
  constexpr auto body = one_round::body_of<AnyPort>(family_of(kind));
  return enter<kind>(route, port, RoomOnStack(rest), collective,
                     [&](const Call& call) { body(port, call, {}); });
}

template <Kind kind, bool Waits, bool IsPair>
bool enter_in_node(const FastRoute& route, Group& group, const Tag& tag,
                   const openhcoll_collective& collective, Schedule& rest, bool spins) {
  BasicPort<NodeLink<Waits, IsPair>> port({group.engine, group.node_peers, group.ranks, tag, spins},
                                          group.ranks, rest);
  if (!enter_one_round<kind>(route, port, collective, rest)) return false;
  port.link().finish();
  return true;
}

[[gnu::noinline]] openhcoll_status finish_with_lock(Engine& engine, Tag tag, Schedule& rest) {
  Engine::Lock held = engine.lock();
  return WaitingMessages(engine, held).finish(tag, rest);
}

// Flattened, so that a short call makes no function call.

template <Kind kind, bool IsPair>
[[gnu::flatten]] openhcoll_status run_in_one_slot(const FastRoute& route, Group& group,
                                                  const Tag& tag,
                                                  const openhcoll_collective& collective) {
  Schedule rest;
  if (!enter_in_node<kind, true, IsPair>(route, group, tag, collective, rest, true))
    return OPENHCOLL_DECLINED;
  return rest.done() ? OPENHCOLL_OK : finish_with_lock(group.engine, tag, rest);
}

template <Kind kind>
[[gnu::flatten]] bool start_in_one_slot(const FastRoute& route, Group& group, const Tag& tag,
                                        const openhcoll_collective& collective, Schedule& rest,
                                        WaitingMessages* waiting) {
  return enter_in_node<kind, false, false>(route, group, tag, collective, rest, waiting != nullptr);
}

EagerMessages& messages_for(Group& group, WaitingMessages* waiting) {
  if (waiting != nullptr) return *waiting;
  return group.engine;
}

/// A route's limit keeps a call to one segment.
struct OneSegmentLink : EagerLink {
  static constexpr bool takes_one_segment_only = true;

  using EagerLink::EagerLink;
};

template <Kind kind>
[[gnu::flatten]] bool start_one_round(const FastRoute& route, Group& group, const Tag& tag,
                                      const openhcoll_collective& collective, Schedule& rest,
                                      WaitingMessages* waiting) {
  BasicPort<OneSegmentLink> port({messages_for(group, waiting), tag}, group.ranks, rest);
  return enter_one_round<kind>(route, port, collective, rest);
}

/// For a communicator of one rank, on which every algorithm is the same copy.
struct NoPeersLink {
  static constexpr bool takes_one_segment_only = true;

  static constexpr bool is_open() { return true; }
  static constexpr int size_of(const RankGroup& /*own*/) { return 1; }
  static constexpr int rank_in(const RankGroup& /*own*/) { return 0; }
  static bool try_send(const auto&... /*unused*/) { return true; }
  static bool try_send_to_next(const auto&... /*unused*/) { return true; }
  static bool try_receive(const auto&... /*unused*/) { return true; }
  static std::size_t try_multicast(const auto&... /*unused*/) { return 0; }
};

template <Kind kind>
[[gnu::flatten]] bool start_alone(const FastRoute& route, Group& group, const Tag& /*tag*/,
                                  const openhcoll_collective& collective, Schedule& rest,
                                  WaitingMessages* /*waiting*/) {
  BasicPort<NoPeersLink> port({}, group.ranks, rest);
  return enter_one_round<kind>(route, port, collective, rest);
}

template <Kind kind>
bool start_alone_unlocked(const FastRoute& route, Group& group, const Tag& tag,
                          const openhcoll_collective& collective, Schedule& rest,
                          WaitingMessages* /*waiting*/) {
  const Engine::Unlocked unlocked(group.engine);
  return start_alone<kind>(route, group, tag, collective, rest, nullptr);
}

template <Kind kind>
openhcoll_status run_alone(const FastRoute& route, Group& group, const Tag& tag,
                           const openhcoll_collective& collective) {
  Schedule rest;
  return start_alone<kind>(route, group, tag, collective, rest, nullptr) ? OPENHCOLL_OK
                                                                         : OPENHCOLL_DECLINED;
}

template <Kind kind>
bool start_any(const FastRoute& route, Group& group, const Tag& tag,
               const openhcoll_collective& collective, Schedule& rest, WaitingMessages* waiting) {
  Port port({messages_for(group, waiting), tag}, group.ranks, rest);
  return enter<kind>(route, port, RoomInSchedule{rest}, collective, [&](Call& call) {
    call.patterns = &group.patterns;
    call.intercomm = route.intercomm;
    route.plan->run(port, Subgroups(group.layout), call);
  });
}

/// The progress thread polls the network too, so this takes the lock.
openhcoll_status run_with_lock(const FastRoute& route, Group& group, const Tag& tag,
                               const openhcoll_collective& collective) {
  Schedule rest;
  Engine::Lock held = group.engine.lock();
  WaitingMessages waiting(group.engine, held);
  if (!route.start(route, group, tag, collective, rest, &waiting)) return OPENHCOLL_DECLINED;
  return waiting.finish(tag, rest);
}

template <Kind kind>
void choose_for(FastRoute& route, bool is_in_one_slot, int ranks) {
  const Plan& plan = *route.plan;
  const bool is_one_round = plan.composition == nullptr &&
                            plan.flat.algorithm->body == one_round::body_of<Port>(family_of(kind));
  if (ranks == 1) {
    route.run = run_alone<kind>;
    route.start = is_in_one_slot ? start_alone<kind> : start_alone_unlocked<kind>;
  } else if (is_one_round && is_in_one_slot) {
    route.run = ranks == 2 ? run_in_one_slot<kind, true> : run_in_one_slot<kind, false>;
    route.start = start_in_one_slot<kind>;
  } else {
    route.run = run_with_lock;
    route.start = is_one_round ? start_one_round<kind> : start_any<kind>;
  }
}

}  // namespace

void choose_route_functions(FastRoute& route, Kind kind, const Shape& shape, bool is_in_one_slot) {
  static constexpr auto by_kind = []<std::size_t... Kinds>(std::index_sequence<Kinds...>) {
    return std::array{choose_for<static_cast<Kind>(Kinds)>...};
  }(std::make_index_sequence<kind_count>());
  by_kind[kind](route, is_in_one_slot, shape.ranks);
}

}  // namespace openhcoll
