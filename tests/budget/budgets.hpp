// The most instructions that one short call may take, on both of its two ranks together.
// `ctest --preset test -L budget -V` prints the current counts.
#pragma once

#include <array>
#include <string_view>

namespace openhcoll::test {

struct Budget {
  std::string_view call;
  long instructions;  // under every MPI and adapter
  /// What the preload layer may add, in the host's generalised requests and MPICH's progress.
  long in_the_host = 0;
};

inline constexpr auto budgets = std::to_array<Budget>({
    {"barrier", 980, 400},
    {"bcast", 650},
    {"reduce", 790},
    {"allreduce", 930},
    {"allreduce_1K", 1980},
    {"gather", 800},
    {"gatherv", 950},
    {"scatter", 820},
    {"scatterv", 980},
    {"allgather", 970},
    {"allgatherv", 1290},
    {"alltoall", 980},
    {"alltoallv", 1500},
    {"reduce_scatter", 1620},
    {"reduce_scatter_block", 940},
    {"scan", 910},
    {"exscan", 880},
    {"iallreduce", 2690, 1580},
    {"allreduce_init", 1740, 2280},
});

/// With a node for each rank. These include the instructions of UCX 1.13.
inline constexpr auto budgets_over_tcp = std::to_array<Budget>({
    {"barrier", 4850, 400},
    {"bcast", 2650},
    {"allreduce", 4950},
    {"alltoall", 5000},
    {"iallreduce", 8150, 1580},
});

}  // namespace openhcoll::test
