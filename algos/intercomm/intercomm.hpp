// Collectives between the two groups of an intercommunicator. Between small groups every message
// goes straight to whoever needs it. A larger group is reached through its rank 0, and runs a bcast
// or a reduce of its own with the plan that the rules choose for it.
//
// In a Call, blocks and `root` count in the remote group, and no rank has an own block.
#pragma once

#include <functional>

#include "algos/plan.hpp"

namespace openhcoll {

struct Intercomm {
  RankGroup remote;  // this rank is not in it
  const Layout* local;
  PatternCache* local_patterns;
  std::function<const Plan&(Kind, const Call&)> plan_for;  // a step within the local group
  /// Reductions must then be added in the local plan's order, whatever the size of the groups.
  bool has_fixed_order = false;
  bool spans_nodes = false;  // the two groups together
};

namespace intercomm {

/// Of a group that takes no step of its own.
inline constexpr int most_ranks_served_directly = 4;
/// What passes through a rank 0 at a time.
inline constexpr std::size_t segment = 1 * mib;

/// Not for a barrier, which is the same as on both groups together, and not for a scan.
const Composition& form_of(Kind kind);

Composition::Body bcast, gather, scatter, allgather, alltoall, reduce, allreduce, reduce_scatter;

/// Runs a step among the local group, with its rank 0 as the root.
void run_locally(Port& port, Kind kind, const Intercomm& groups, Call step);

}  // namespace intercomm
}  // namespace openhcoll
