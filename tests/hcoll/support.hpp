#pragma once

#include <numeric>

#include "tests/hcoll/host/mpi.hpp"

/// The small host has no algorithms, so a right result after EXPECT_TAKEN is libhcoll's.
#define EXPECT_TAKEN(call) EXPECT_EQ(hcoll_collectives.call, HCOLL_SUCCESS)
#define EXPECT_DECLINED(call) EXPECT_NE(hcoll_collectives.call, HCOLL_SUCCESS)

namespace openhcoll::testing {

using Ints = std::vector<int>;
using enum Release;

inline Ints counting(int first, int count) {
  Ints values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Every member adds its rank and 1.
inline void expect_right_sum(const Comm& comm) {
  int sum = comm.rank() + 1;
  EXPECT_TAKEN(coll_allreduce(HCOLL_IN_PLACE, &sum, 1, DTE_INT32, &hcoll_dte_op_sum, comm.context));
  EXPECT_EQ(sum, comm.size() * (comm.size() + 1) / 2);
}

}  // namespace openhcoll::testing
