#include "rte/ompi/constructors.hpp"

#include <atomic>

#include "rte/mpi/declined_requests.hpp"
#include "rte/mpi/signatures.hpp"
#include "rte/ompi/adapter.hpp"
#include "rte/ompi/requests.hpp"
#include "rte/ompi/shim.hpp"

namespace openhcoll::ompi::constructors {
namespace {

template <auto function>
struct Constructor;

template <typename... Rest, int (*function)(MPI_Comm, Rest...)>
struct Constructor<function> {
  static inline decltype(function) host;

  /// A callback that copies an attribute may call a constructor in turn.
  static int blocking(MPI_Comm parent, Rest... rest) {
    ModuleState* state = state_for_iallreduce(parent);
    if (state == nullptr || !serving) return host(parent, rest...);
    const std::atomic_ref is_in_constructor(state->is_in_constructor);
    const bool was_in_constructor = is_in_constructor.exchange(true);
    const int error = host(parent, rest...);
    is_in_constructor = was_in_constructor;
    return error;
  }

  /// The ranks see it end at different times, so the mark stays.
  static int nonblocking(MPI_Comm parent, Rest... rest) {
    if (ModuleState* state = state_for_iallreduce(parent))
      std::atomic_ref(state->has_had_idup) = true;
    return host(parent, rest...);
  }
};

template <auto function>
void watch_blocking(const char* name) {
  shim::interpose(name, Constructor<function>::host, Constructor<function>::blocking);
}

template <auto function>
void watch_nonblocking(const char* name) {
  shim::interpose(name, Constructor<function>::host, Constructor<function>::nonblocking);
}

/// It has an identity of its own, because programs start their nonblocking calls before a
/// constructor on some ranks and after it on others.
const Communicator& communicator_for_agreements(ModuleState& state) {
  if (state.for_agreements == nullptr) {
    auto* communicator = new Communicator;
    communicator->describe(state.comm);
    const openhcoll_identity identity{std::uint64_t{1} << 32 | state.context_id, 0};
    communicator->create_context(&identity);
    state.for_agreements = communicator;
  }
  return *static_cast<Communicator*>(state.for_agreements);
}

}  // namespace

// The switches that time calls are for the program's own, whose waits they can see.
void start() {
  int takes_them = shim::interposes() && !declined_requests::are_watched ? 1 : 0;
  HOST_FUNCTION(PMPI_Allreduce)(MPI_IN_PLACE, &takes_them, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (takes_them == 0) return;
  watch_blocking<MPI_Comm_dup>("MPI_Comm_dup");
  watch_blocking<MPI_Comm_dup_with_info>("MPI_Comm_dup_with_info");
  watch_blocking<MPI_Comm_split>("MPI_Comm_split");
  watch_blocking<MPI_Comm_split_type>("MPI_Comm_split_type");
  watch_blocking<MPI_Comm_create>("MPI_Comm_create");
  watch_blocking<MPI_Cart_create>("MPI_Cart_create");
  watch_blocking<MPI_Cart_sub>("MPI_Cart_sub");
  watch_blocking<MPI_Graph_create>("MPI_Graph_create");
  watch_blocking<MPI_Dist_graph_create>("MPI_Dist_graph_create");
  watch_blocking<MPI_Dist_graph_create_adjacent>("MPI_Dist_graph_create_adjacent");
  watch_nonblocking<MPI_Comm_idup>("MPI_Comm_idup");
#if OMPI_MAJOR_VERSION > 4
  watch_nonblocking<MPI_Comm_idup_with_info>("MPI_Comm_idup_with_info");
#endif
}

bool take_allreduce(ModuleState& state, const void* send, void* receive, int count,
                    MPI_Datatype type, MPI_Op op, MPI_Request* handle) {
  if (!std::atomic_ref(state.is_in_constructor) || std::atomic_ref(state.has_had_idup))
    return false;
  const Communicator& ours = communicator_for_agreements(state);
  ArgumentBuilder builder(OPENHCOLL_ALLREDUCE, ours, nullptr);
  Signatures<int, int>::allreduce(builder, send == receive ? MPI_IN_PLACE : send, receive, count,
                                  type, op);
  openhcoll_request* request = submit_request(builder, ours, OPENHCOLL_NONBLOCKING);
  if (request != nullptr) *handle = requests::add(request, state.comm, false, {});
  return request != nullptr;
}

}  // namespace openhcoll::ompi::constructors
