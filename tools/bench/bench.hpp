// A whole run of the benchmark. Each function returns the process's exit status.
#pragma once

#include <iosfwd>

#include "tools/bench/job.hpp"
#include "tools/bench/options.hpp"

namespace openhcoll::bench {

/// Prints the reply of a command line that has nothing to run.
int reply(const CommandLine& command_line, std::ostream& out, std::ostream& errors);

/// Collective. Whatever there is to say, one rank says it.
int run_benchmark(Job& job, const CommandLine& command_line, std::ostream& out,
                  std::ostream& errors);

}  // namespace openhcoll::bench
