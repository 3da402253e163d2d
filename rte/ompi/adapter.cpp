// The lifetimes of the runtime, of contexts and of handles under Open MPI.
#include "rte/ompi/adapter.hpp"

#include <memory>

#include "rte/mpi/aliasing.hpp"
#include "rte/mpi/opal_progress.hpp"
#include "rte/mpi/retained_handles.hpp"
#include "rte/ompi/bypass.hpp"
#include "rte/ompi/constructors.hpp"
#include "rte/ompi/requests.hpp"

namespace openhcoll::ompi {
namespace {

void stop() {
  serving = false;
  bypass::evict(nullptr);
  requests::stop();
  stop_runtime();
}

}  // namespace

/// Open MPI's context id is the same on all members. It is reused only after all of them have
/// released the communicator, and each request of ours retains its communicator.
const Communicator* start_serving(ModuleState& state) {
  auto* communicator = new Communicator;
  communicator->describe(state.comm);
  if (state.comm == MPI_COMM_WORLD) {
    communicator->context = core.world(adapter.runtime);
  } else {
    const openhcoll_identity identity{state.context_id, 0};
    communicator->create_context(&identity);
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

/// The bypass never takes an aliased call, so Open MPI's argument checks have already accepted it.
bool host_refuses_aliased_buffers(openhcoll_kind /*kind*/, std::int64_t /*count*/) { return false; }

}  // namespace openhcoll::mpi

using namespace openhcoll::ompi;

bool on_mpi_started(void* (*find)(const char* name)) {
  adapter.world = MPI_COMM_WORLD;
  adapter.find = find;
  adapter.has_envelope = [](void* type) {
    return type_has_envelope(static_cast<MPI_Datatype>(type));
  };
  adapter.list_members = list_members;
  adapter.host_has_hook = true;
  find_bindings();
  opal::find_progress();
  if (!start_runtime({"ompi", [](void* /*unused*/) { opal::drive(); }, stop})) return false;
  bypass::start();
  constructors::start();
  serving = true;
  return true;
}

int on_progress() {
  if (!serving) return 0;
  const int moved = core.progress(adapter.runtime);
  return moved + requests::complete_finished();
}

void on_module_destroyed(ModuleState* state) {
  for (void* owned : {state->served, state->for_agreements}) {
    const std::unique_ptr<Communicator> communicator(static_cast<Communicator*>(owned));
    if (!communicator || adapter.runtime == nullptr) continue;
    bypass::evict(communicator.get());
    core.context_destroy(communicator->context);
  }
}
