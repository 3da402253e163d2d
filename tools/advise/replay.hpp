#pragma once

#include "tools/advise/advice.hpp"
#include "tools/bench/job.hpp"

namespace openhcoll::advise {

/// Collective. Times the calls that matter on the host and on OpenHcoll, each on communicators of
/// its own shape. Only rank 0's result counts. A failure throws std::runtime_error on all ranks.
std::vector<Replayed> replay(bench::Job& job, const RecordedRun& run, double seconds);

}  // namespace openhcoll::advise
