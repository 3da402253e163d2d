#pragma once

#include "tests/faults/process_host.hpp"

namespace openhcoll::testing {

/// Runs a collective with equal blocks of `count` doubles over the world, and insists that it was
/// taken and gave the right result.
void run_and_insist(const ProcessRank& me, openhcoll_kind kind, int count, int root);

}  // namespace openhcoll::testing
