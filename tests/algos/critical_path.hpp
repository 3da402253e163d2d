#pragma once

#include <cstdint>
#include <vector>

#include "tests/support/simulation.hpp"

namespace openhcoll::testing {

/// Counts the rounds, messages and bytes on the longest chain of a collective, in no real unit:
///
///                  a round   a message, at each end   16 bytes, at each end
///   in a node          200                       50                       1
///   between nodes     1000                      200                       2
///
/// A rank handles one message at a time, and writes a multicast once. The bytes that leave a node
/// share one link. Unless `carries_data`, the messages have a length and no contents.
std::uint64_t critical_path(const std::vector<int>& node_of_process, bool carries_data,
                            const TaskOf& task_of);

}  // namespace openhcoll::testing
