// The most instructions that one short call may take, on both of its two ranks together.
// `ctest --preset test -L budget -V` prints the current counts beside these.
#pragma once

#include <array>
#include <string_view>

namespace openhcoll::test {

struct Budget {
  std::string_view call;
  long instructions;  // under every MPI and adapter
};

inline constexpr auto budgets = std::to_array<Budget>({
    {"barrier", 560},
    {"bcast", 660},
    {"reduce", 800},
    {"allreduce", 980},
    {"allreduce_1K", 1810},
    {"gather", 800},
    {"gatherv", 940},
    {"scatter", 820},
    {"scatterv", 990},
    {"allgather", 1060},
    {"allgatherv", 1320},
    {"alltoall", 1120},
    {"alltoallv", 1570},
    {"reduce_scatter", 7340},
    {"reduce_scatter_block", 1040},
    {"scan", 880},
    {"exscan", 850},
    {"iallreduce", 7290},
});

}  // namespace openhcoll::test
