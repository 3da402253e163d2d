// hcoll-bench: becomes the benchmark that was built for this MPI, with OpenHcoll preloaded.
#include <cstdlib>

#include "tools/common/launch.hpp"
#include "tools/common/preload.hpp"

int main(int /*argc*/, char** argv) {
  // The benchmark reaches the MPI's own collectives past the shim. There is no way past the
  // component.
  setenv("HCOLL_ADAPTER", "pmpi", 1);
  openhcoll::preload_runtime("hcoll-bench");
  openhcoll::exec_mpi_tool("hcoll-bench", argv);
}
