// A whole run of the benchmark.
#pragma once

#include <iosfwd>

#include "tools/bench/job.hpp"
#include "tools/bench/options.hpp"

namespace openhcoll::bench {

/// Collective. Whatever there is to say, one rank says it. Returns the exit status.
int run_benchmark(Job& job, const CommandLine& command_line, std::ostream& out,
                  std::ostream& errors);

}  // namespace openhcoll::bench
