// A tool that times collectives: it execs its build for this MPI, with OpenHcoll preloaded.
#include <cstdlib>

#include "tools/common/launch.hpp"
#include "tools/common/preload.hpp"

int main(int /*argc*/, char** argv) {
  // The tools must also call the MPI's own collectives, which the component would not allow.
  setenv("HCOLL_ADAPTER", "pmpi", 1);
  setenv("HCOLL_RECORD", "", 1);
  openhcoll::preload_runtime(COMMAND_NAME);
  openhcoll::exec_mpi_tool(COMMAND_NAME, argv);
}
