// The adapter's life: from the end of MPI_Init to the start of MPI_Finalize.
#include "rte/pmpi/adapter.hpp"

#include "rte/pmpi/communicators.hpp"
#include "rte/pmpi/datatypes.hpp"
#include "rte/pmpi/lifetimes.hpp"
#include "rte/pmpi/requests.hpp"

namespace openhcoll::pmpi {
namespace {

void release_host_objects() {
  unregister_progress_hook();
  PMPI_Comm_free(&adapter.self);
}

int on_finalize(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) {
  requests::stop();
  openhcoll_finalize(adapter.runtime);
  adapter.runtime = nullptr;
  release_host_objects();
  return MPI_SUCCESS;
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first, in every language. So
/// this one outlasts the program's own, whose callbacks may still call collectives.
void watch_for_finalize() {
  int key = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  PMPI_Comm_free_keyval(&key);
}

bool start(const char* veto) {
  int thread_level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&thread_level);
  adapter.concurrent = thread_level == MPI_THREAD_MULTIPLE;
  PMPI_Comm_dup(MPI_COMM_SELF, &adapter.self);
  PMPI_Comm_set_errhandler(adapter.self, MPI_ERRORS_RETURN);
  adapter.host_has_hook = register_progress_hook();

  openhcoll_host host = host_callbacks();
  host.veto = veto;
  openhcoll_runtime* runtime = nullptr;
  if (openhcoll_init(&host, &runtime) != OPENHCOLL_OK) {
    release_host_objects();
    return false;
  }
  adapter.runtime = runtime;
  watch_for_finalize();
  communicators::start();
  datatypes::start();
  lifetimes::start();
  intercept_completion();
  intercept_collectives();
  return true;
}

}  // namespace
}  // namespace openhcoll::pmpi

const openhcoll_adapter* openhcoll_adapter_attach(const openhcoll_shim* shim, const char* veto) {
  using openhcoll::pmpi::adapter;
  static const openhcoll_adapter running{"pmpi",
                                         [] { return openhcoll_handled_calls(adapter.runtime); },
                                         [] { return openhcoll_describe_job(adapter.runtime); }};
  adapter.shim = shim;
  return openhcoll::pmpi::start(veto) ? &running : nullptr;
}
