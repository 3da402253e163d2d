#include "rte/ompi/constructors.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "rte/mpi/declined_requests.hpp"
#include "rte/mpi/signatures.hpp"
#include "rte/ompi/adapter.hpp"
#include "rte/ompi/requests.hpp"
#include "rte/ompi/shim.hpp"

namespace openhcoll::ompi::constructors {
namespace {

/// The ranks see an MPI_Comm_idup end at different times, so the mark stays.
void mark_idup(MPI_Comm parent) {
  if (ModuleState* state = state_for_iallreduce(parent))
    std::atomic_ref(state->has_had_idup) = true;
}

/// A callback that copies an attribute may call a constructor in turn.
template <typename... Rest>
int blocking(int (*host)(MPI_Comm, Rest...), MPI_Comm parent, Rest... rest) {
  ModuleState* state = serving ? state_for_iallreduce(parent) : nullptr;
  if (state == nullptr) return host(parent, rest...);
  const std::atomic_ref is_in_constructor(state->is_in_constructor);
  const bool was_in_constructor = is_in_constructor.exchange(true);
  const int error = host(parent, rest...);
  is_in_constructor = was_in_constructor;
  return error;
}

enum class Effect { blocks, starts_idup, starts_idup_of_world };

template <auto function, Effect effect>
struct Wrapper;

template <typename First, typename... Rest, int (*function)(First, Rest...), Effect effect>
struct Wrapper<function, effect> {
  static inline decltype(function) host;

  static int ours(First first, Rest... rest) {
    if constexpr (effect == Effect::blocks) return blocking(host, first, rest...);
    if constexpr (effect == Effect::starts_idup) mark_idup(first);
    if constexpr (effect == Effect::starts_idup_of_world) mark_idup(MPI_COMM_WORLD);
    return host(first, rest...);
  }
};

struct Watched {
  const char* name;
  void (*interpose)(const char* name);
};

template <auto function, Effect effect = Effect::blocks>
constexpr Watched watched(const char* name) {
  using Own = Wrapper<function, effect>;
  return {name, [](const char* own_name) { shim::interpose(own_name, Own::host, Own::ours); }};
}

constexpr std::array functions{
    watched<MPI_Comm_dup>("MPI_Comm_dup"),
    watched<MPI_Comm_dup_with_info>("MPI_Comm_dup_with_info"),
    watched<MPI_Comm_split>("MPI_Comm_split"),
    watched<MPI_Comm_split_type>("MPI_Comm_split_type"),
    watched<MPI_Comm_create>("MPI_Comm_create"),
    watched<MPI_Cart_create>("MPI_Cart_create"),
    watched<MPI_Cart_sub>("MPI_Cart_sub"),
    watched<MPI_Graph_create>("MPI_Graph_create"),
    watched<MPI_Dist_graph_create>("MPI_Dist_graph_create"),
    watched<MPI_Dist_graph_create_adjacent>("MPI_Dist_graph_create_adjacent"),
    watched<MPI_Comm_idup, Effect::starts_idup>("MPI_Comm_idup"),
#if OMPI_MAJOR_VERSION > 4
    watched<MPI_Comm_idup_with_info, Effect::starts_idup>("MPI_Comm_idup_with_info"),
    watched<MPI_Psend_init, Effect::starts_idup_of_world>("MPI_Psend_init"),
    watched<MPI_Precv_init, Effect::starts_idup_of_world>("MPI_Precv_init"),
#endif
};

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
  const bool sees_all = std::ranges::all_of(functions, shim::sees_every_call, &Watched::name);
  int takes_them = sees_all && !declined_requests::are_watched ? 1 : 0;
  HOST_FUNCTION(PMPI_Allreduce)(MPI_IN_PLACE, &takes_them, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (takes_them == 0) return;
  for (const auto& [name, interpose] : functions) interpose(name);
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
  if (request == nullptr) return false;
  *handle = requests::add(request, state.comm, OPENHCOLL_ALLREDUCE, OPENHCOLL_NONBLOCKING, {});
  return true;
}

}  // namespace openhcoll::ompi::constructors
