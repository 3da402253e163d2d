#pragma once

#include <functional>
#include <string_view>

#include "tools/bench/job.hpp"

namespace openhcoll::bench {

/// Runs `program` between MPI_Init and MPI_Finalize, and returns its exit status. Under a launcher
/// even a bad command line has to come here, or the first rank's exit might end the job before rank
/// 0 has said why.
int run_in_job(std::string_view command, int argc, char** argv,
               const std::function<int(Job&)>& program);

}  // namespace openhcoll::bench
