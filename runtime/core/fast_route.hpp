#pragma once

#include "algos/plan.hpp"
#include "runtime/core/waiting_messages.hpp"
#include "runtime/monitor/statistics.hpp"

namespace openhcoll {

struct Group;

/// The entry to the fast path for one plan of one collective. Its two functions take only a call
/// that is plain and short, and do nothing with any other.
struct FastRoute {
  /// A blocking call of a process that has one thread and no other collective under way. Returns
  /// the outcome, or OPENHCOLL_DECLINED.
  openhcoll_status (*run)(const FastRoute&, Group&, const Tag&,
                          const openhcoll_collective&) = nullptr;
  /// Any call, under the engine's lock. Actions that it cannot take at once go to `rest`.
  /// With `waiting`, which is for a blocking call, a receive first polls for its message.
  bool (*start)(const FastRoute&, Group&, const Tag&, const openhcoll_collective&, Schedule& rest,
                WaitingMessages* waiting) = nullptr;
  std::size_t least_bytes = 0;
  std::size_t byte_limit = 0;  // which no message or block reaches
  const Plan* plan = nullptr;
  Statistics::PlanCounter* counter = nullptr;
  const FastRoute* next = nullptr;  // for longer calls
  // These two are set only in a copy that is made for one call.
  const Reduction* user_op = nullptr;
  const Intercomm* intercomm = nullptr;
  bool is_for_alltoall_in_place = false;

  bool is_open() const { return run != nullptr; }
};

/// Fills in the two functions. A one-round algorithm is inlined, and down to the rings if each of
/// its messages fits one slot of shared memory.
void choose_route_functions(FastRoute& route, Kind kind, const Shape& shape, bool is_in_one_slot);

}  // namespace openhcoll
