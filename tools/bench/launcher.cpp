// hcoll-bench: becomes the benchmark that was built for this MPI, with OpenHcoll preloaded.
#include "tools/common/launch.hpp"
#include "tools/common/preload.hpp"

int main(int /*argc*/, char** argv) {
  openhcoll::preload_runtime("hcoll-bench");
  openhcoll::exec_mpi_tool("hcoll-bench", argv);
}
