// hcoll-bench, behind its launcher.
#include <iostream>

#include "tools/bench/bench.hpp"
#include "tools/bench/mpi_job.hpp"
#include "tools/common/launch.hpp"

int main(int argc, char** argv) {
  using namespace openhcoll::bench;
  const CommandLine command_line = parse_command_line({argv + 1, argv + argc});
  if (!command_line.options && !openhcoll::launcher_rank()) {
    return command_line.print(std::cout, std::cerr);
  }
  return run_in_job("hcoll-bench", argc, argv, [&](Job& job) {
    return run_benchmark(job, command_line, std::cout, std::cerr);
  });
}
