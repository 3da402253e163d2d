// The lives of the runtime, of contexts and of handles under Open MPI.
#include "rte/ompi/adapter.hpp"

#include <dlfcn.h>

#include <memory>

#include "rte/mpi/aliasing.hpp"
#include "rte/mpi/hold.hpp"
#include "rte/ompi/express.hpp"
#include "rte/ompi/requests.hpp"

namespace openhcoll::ompi {
namespace {

/// In libmpi itself, past the shim and any profiler.
AnyFunction find_in_libmpi(const char* name) {
  static void* const libmpi = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&PMPI_Get_library_version), &library);
    return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return reinterpret_cast<AnyFunction>(dlsym(libmpi, name));
}

void stop() {
  serving = false;
  express::close_lanes(nullptr);
  requests::stop();
  stop_runtime();
}

}  // namespace

/// Open MPI's context id is the same on all members. It is reused only after all of them have let
/// go of the communicator, and each request of ours holds on to its own.
const Communicator* start_serving(ModuleState& state) {
  auto* communicator = new Communicator{state.comm};
  PMPI_Comm_size(state.comm, &communicator->size);
  PMPI_Comm_rank(state.comm, &communicator->rank);
  if (state.comm == MPI_COMM_WORLD) {
    communicator->context = openhcoll_world(adapter.runtime);
  } else {
    const openhcoll_identity identity{state.context_id, 0};
    const openhcoll_group group{sizeof group, communicator, communicator->size, communicator->rank,
                                &identity};
    openhcoll_context_create(adapter.runtime, &group, &communicator->context);
  }
  state.served = communicator;
  return communicator;
}

}  // namespace openhcoll::ompi

namespace openhcoll::mpi {

void retain_type(MPI_Datatype type) { retain_object(type); }
void release_type(MPI_Datatype type) { release_object(type); }
void retain_op(MPI_Op op) { retain_object(op); }
void release_op(MPI_Op op) { release_object(op); }

/// Such a call always comes through its MPI layer, which has then had its say.
bool host_refuses_aliased_buffers(openhcoll_kind /*kind*/, std::int64_t /*count*/) { return false; }

}  // namespace openhcoll::mpi

using namespace openhcoll::ompi;

void on_mpi_started() {
  adapter.find = find_in_libmpi;
  adapter.has_recipe = type_has_recipe;
  adapter.list_members = list_members;
  adapter.host_has_hook = true;
  find_bindings();
  serving = start_runtime({"ompi", drive_open_mpi, stop});
  if (serving) express::start();
}

int on_progress() {
  if (!requests::any_running.load(std::memory_order_relaxed)) return 0;
  const int moved = openhcoll_progress(adapter.runtime);
  return moved + requests::complete_finished();
}

void on_module_destroyed(ModuleState* state) {
  const std::unique_ptr<Communicator> communicator(static_cast<Communicator*>(state->served));
  if (!communicator || adapter.runtime == nullptr) return;
  express::close_lanes(communicator.get());
  openhcoll_context_destroy(communicator->context);
}
