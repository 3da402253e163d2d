#pragma once

#include <cstddef>
#include <vector>

#include "algos/plan.hpp"
#include "runtime/selection/rules.hpp"

namespace openhcoll {

/// The plan for calls of up to `most_bytes`, and of more than the range before it covers.
struct PlanRange {
  std::size_t most_bytes;
  Plan plan;
};

/// Facts about the job, equal on all ranks, that rules may depend on.
struct Conditions {
  bool shared_cores = false;  // some machine has more ranks than they have cores between them
};

/// The plans for every size of one collective in one group, ascending; the last has no limit.
///
/// A call's size is that of the message, or of one rank's block: the mean block where they differ,
/// and 0 where the ranks cannot know it. Ranks of one group get the same ranges and the same plans,
/// but for the steps inside their own node.
std::vector<PlanRange> select_plans(const Rules& rules, Kind kind, const Shape& shape,
                                    Traits traits, Conditions conditions);

}  // namespace openhcoll
