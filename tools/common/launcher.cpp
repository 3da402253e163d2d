// hcoll-bench and hcoll-tune: each becomes its build for this MPI, with OpenHcoll preloaded.
#include <cstdlib>

#include "tools/common/launch.hpp"
#include "tools/common/preload.hpp"

int main(int /*argc*/, char** argv) {
  // They reach the MPI's own collectives past the shim. There is no way past the component.
  setenv("HCOLL_ADAPTER", "pmpi", 1);
  openhcoll::preload_runtime(COMMAND_NAME);
  openhcoll::exec_mpi_tool(COMMAND_NAME, argv);
}
