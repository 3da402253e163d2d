// hcoll-check execs its build for this MPI. Where the site hooks every job, it leaves that hook as
// it is, since that is the one to try.
#include "tools/common/launch.hpp"
#include "tools/common/preload.hpp"

int main(int /*argc*/, char** argv) {
  if (!openhcoll::is_hooked_by_site()) openhcoll::preload_runtime(COMMAND_NAME);
  openhcoll::exec_mpi_tool(COMMAND_NAME, argv);
}
