// Algorithms made for shared memory, where a message costs a few cache lines and a multicast is
// written once. They are correct in any group, but would flood a network.
#pragma once

#include <span>

#include "algos/algorithm.hpp"

namespace openhcoll::node {

std::span<const Algorithm> algorithms();

// exchange.cpp: everything in one round.
Task exchange_barrier(Channel channel, Call call, Parameters parameters);
Task multicast_bcast(Channel channel, Call call, Parameters parameters);
Task multicast_allgather(Channel channel, Call call, Parameters parameters);
Task exchange_allreduce(Channel channel, Call call, Parameters parameters);
Task exchange_scan(Channel channel, Call call, Parameters parameters);

// sliced.cpp: each rank does the arithmetic for one slice.
Task sliced_reduce_scatter(Channel channel, Call call, Parameters parameters);
Task sliced_reduce(Channel channel, Call call, Parameters parameters);
Task sliced_allreduce(Channel channel, Call call, Parameters parameters);

// levelled.cpp: by the levels below the node.
Task levels_barrier(Channel channel, Call call, Parameters parameters);
Task levels_bcast(Channel channel, Call call, Parameters parameters);
Task levels_reduce(Channel channel, Call call, Parameters parameters);
Task levels_allreduce(Channel channel, Call call, Parameters parameters);
Task sliced_levels_reduce(Channel channel, Call call, Parameters parameters);
Task sliced_levels_allreduce(Channel channel, Call call, Parameters parameters);

}  // namespace openhcoll::node
