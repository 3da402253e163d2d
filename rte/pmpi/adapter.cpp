// The adapter's life: from the end of MPI_Init to the start of MPI_Finalize.
#include "rte/pmpi/adapter.hpp"

#include "rte/pmpi/communicators.hpp"
#include "rte/pmpi/lifetimes.hpp"
#include "rte/pmpi/requests.hpp"

namespace openhcoll::pmpi {
namespace {

void stop() {
  requests::stop();
  stop_runtime();
  unregister_progress_hook();
}

void start() {
  const Hooks hooks{"pmpi", [](void* /*unused*/) { drive_host(); }, stop};
  if (openhcoll_claim_process(hooks.name) == 0) return;
  adapter.find = shim->find;
  adapter.host_has_hook = register_progress_hook();
  if (!start_runtime(hooks)) return unregister_progress_hook();
  probe_aliased_allreduce();
  communicators::start();
  lifetimes::start();
  intercept_completion();
  intercept_collectives();
}

}  // namespace
}  // namespace openhcoll::pmpi

void openhcoll_adapter_attach(const openhcoll_shim* shim) {
  openhcoll::pmpi::shim = shim;
  openhcoll::pmpi::start();
}
