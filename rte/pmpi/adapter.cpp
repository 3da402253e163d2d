// Starts the adapter at the end of MPI_Init, and stops it at the start of MPI_Finalize; or the same
// within a session.
#include "rte/pmpi/adapter.hpp"

#include "rte/pmpi/communicators.hpp"
#include "rte/pmpi/lifetimes.hpp"
#include "rte/pmpi/persistent.hpp"

namespace openhcoll::pmpi {
namespace {

void stop() {
  persistent::stop();
  requests::stop();
  stop_runtime();
  unregister_progress_hook();
}

void stop_in_session() {
  stop();
  PMPI_Comm_free(&adapter.world);
}

int attach(const openhcoll_shim* own_shim, const void* own_world, const void* first_comm) {
  const auto* first = static_cast<const MPI_Comm*>(first_comm);
  shim = own_shim;
  adapter.world = own_world != nullptr ? *static_cast<const MPI_Comm*>(own_world) : MPI_COMM_WORLD;
  adapter.has_only_sessions = first != nullptr;
  const Hooks hooks{"pmpi", [](void* /*unused*/) { drive_host(); }, stop};
  adapter.find = shim->find;
  adapter.host_has_hook = register_progress_hook();
  if (!start_runtime(hooks)) {
    unregister_progress_hook();
    return 0;
  }
  probe_aliased_allreduce();
  communicators::start();
  lifetimes::start();
  persistent::start();
  shim->redirect("MPI_Abort", reinterpret_cast<void*>(report_and_abort));
  intercept_completion();
  intercept_collectives(requests::start());
  if (first != nullptr) communicators::adopt(*first);
  return 1;
}

}  // namespace
}  // namespace openhcoll::pmpi

constinit const openhcoll_adapter openhcoll_pmpi{openhcoll::pmpi::fit,
                                                 [] { return load_core("../", "pmpi"); },
                                                 unload_core, openhcoll::pmpi::attach,

                                                 openhcoll::pmpi::stop_in_session};
