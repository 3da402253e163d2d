#include "rte/mpi/adapter.hpp"

#include "rte/mpi/datatypes.hpp"
#include "rte/mpi/declined_requests.hpp"

namespace openhcoll::mpi {
namespace {

void (*on_finalize)();

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first, in every language.
/// This one is the oldest, so its callback runs after the program's, which may still call
/// collectives.
void watch_for_finalize() {
  const auto on_delete = [](MPI_Comm /*self*/, int /*key*/, void* /*value*/,
                            void* /*state*/) -> int {
    on_finalize();
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
  PMPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  PMPI_Comm_free_keyval(&key);
}

}  // namespace

void Communicator::describe(MPI_Comm comm) {
  handle = comm;
  PMPI_Comm_size(comm, &size);
  PMPI_Comm_rank(comm, &rank);
  int is_inter = 0;
  PMPI_Comm_test_inter(comm, &is_inter);
  if (is_inter != 0) PMPI_Comm_remote_size(comm, &remote_size);
}

void Communicator::create_context(const openhcoll_identity* identity) {
  const openhcoll_group group{sizeof group, this, size, rank, identity, remote_size};
  core.context_create(adapter.runtime, &group, &context);
}

bool start_runtime(const Hooks& hooks) {
  int thread_level = MPI_THREAD_MULTIPLE;  // any later session may ask for that
  if (!adapter.has_only_sessions) PMPI_Query_thread(&thread_level);
  adapter.concurrent = thread_level == MPI_THREAD_MULTIPLE;

  openhcoll_host host = host_callbacks(hooks);
  host.reports_declined_calls = 1;
  openhcoll_runtime* runtime = nullptr;
  if (core.init(&host, &runtime) != OPENHCOLL_OK) return false;

  if (adapter.has_only_sessions) {
    PMPI_Comm_split(adapter.world, host.world_rank, 0, &adapter.self);
  } else {
    PMPI_Comm_dup(MPI_COMM_SELF, &adapter.self);
    on_finalize = hooks.on_finalize;
    watch_for_finalize();
  }
  PMPI_Comm_set_errhandler(adapter.self, MPI_ERRORS_RETURN);
  datatypes::start();
  adapter.runtime = runtime;
  return true;
}

int report_and_abort(MPI_Comm comm, int code) {
  if (adapter.runtime != nullptr) core.report_abort(adapter.runtime);
  return HOST_FUNCTION(PMPI_Abort)(comm, code);
}

void stop_runtime() {
  declined_requests::stop();
  core.finalize(adapter.runtime);
  adapter.runtime = nullptr;
  PMPI_Comm_free(&adapter.self);
}

}  // namespace openhcoll::mpi
