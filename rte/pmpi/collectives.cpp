// The entry points of the collectives: every form of each is made from its signature.
#include <utility>

#include "rte/pmpi/requests.hpp"
#include "rte/pmpi/signatures.hpp"

namespace openhcoll::pmpi {
namespace {

/// Null if the call is the host's.
inline const Communicator* served(MPI_Comm comm, openhcoll_kind kind, openhcoll_form form) {
  if (adapter.runtime == nullptr) return nullptr;
  const Communicator* found = communicators::find(comm);
  if (found != nullptr && found->context != nullptr) [[likely]]
    return found;
  openhcoll_count_fallback(adapter.runtime, kind, form,
                           found != nullptr ? "intercommunicator" : Draft::invalid);
  return nullptr;
}

/// Offers a finished draft to the runtime. OPENHCOLL_DECLINED stands for every way in which the
/// call ends up with the host, which raises its own error for a bad argument.
template <typename Offer>
openhcoll_status offer(const Draft& draft, openhcoll_form form, Offer to_runtime) {
  const char* objection = draft.objection();
  if (objection == nullptr) [[likely]] {
    const openhcoll_status status = to_runtime();
    if (status != OPENHCOLL_INVALID_ARGUMENT) return status;
    objection = Draft::invalid;
  }
  openhcoll_count_fallback(adapter.runtime, draft.call.kind, form, objection);
  return OPENHCOLL_DECLINED;
}

bool make_request(const Draft& draft, const Communicator& comm, openhcoll_form form,
                  lifetimes::Hold& hold, MPI_Request* handle) {
  const bool persistent = form == OPENHCOLL_PERSISTENT;
  openhcoll_request* request = nullptr;
  const openhcoll_status status = offer(draft, form, [&] {
    if (handle == nullptr) return OPENHCOLL_INVALID_ARGUMENT;
    return (persistent ? openhcoll_prepare : openhcoll_start)(comm.context, &draft.call, &request);
  });
  if (status != OPENHCOLL_OK) return false;
  *handle = requests::add(request, comm.handle, persistent, std::move(hold));
  return true;
}

template <openhcoll_kind kind, auto signature>
struct Collective;

template <openhcoll_kind kind, typename Sheet, typename... Arguments,
          void (*fill_in)(Sheet&, Arguments...)>
struct Collective<kind, fill_in> {
  static inline int (*host_blocking)(Arguments..., MPI_Comm);
  static inline int (*host_nonblocking)(Arguments..., MPI_Comm, MPI_Request*);
  static inline int (*host_persistent)(Arguments..., MPI_Comm, MPI_Info, MPI_Request*);

  [[gnu::flatten]] static int blocking(Arguments... arguments, MPI_Comm comm) {
    if (const Communicator* ours = served(comm, kind, OPENHCOLL_BLOCKING)) {
      lifetimes::Hold against_other_threads;
      Sheet draft(kind, *ours, adapter.concurrent ? &against_other_threads : nullptr);
      fill_in(draft, arguments...);
      const openhcoll_status status = offer(
          draft, OPENHCOLL_BLOCKING, [&] { return openhcoll_run(ours->context, &draft.call); });
      if (status != OPENHCOLL_DECLINED) return error_code_for(status, comm);
    }
    return host_blocking(arguments..., comm);
  }

  static bool take(openhcoll_form form, Arguments... arguments, MPI_Comm comm,
                   MPI_Request* request) {
    const Communicator* ours = served(comm, kind, form);
    if (ours == nullptr) return false;
    lifetimes::Hold hold;
    Sheet draft(kind, *ours, &hold);
    fill_in(draft, arguments...);
    return make_request(draft, *ours, form, hold, request);
  }

  static int nonblocking(Arguments... arguments, MPI_Comm comm, MPI_Request* request) {
    if (take(OPENHCOLL_NONBLOCKING, arguments..., comm, request)) return MPI_SUCCESS;
    return host_nonblocking(arguments..., comm, request);
  }

  static int persistent(Arguments... arguments, MPI_Comm comm, MPI_Info info,
                        MPI_Request* request) {
    if (take(OPENHCOLL_PERSISTENT, arguments..., comm, request)) return MPI_SUCCESS;
    return host_persistent(arguments..., comm, info, request);
  }
};

/// The names of one collective's entry points: "Bcast" and "_c" give MPI_Bcast_c, MPI_Ibcast_c,
/// MPI_Bcast_init_c and, for Open MPI 4, MPIX_Bcast_init_c.
struct Names {
  Names(const char* name, const char* suffix) {
    std::string lower = name;
    lower[0] = static_cast<char>(lower[0] - 'A' + 'a');
    blocking = std::string("MPI_") + name + suffix;
    nonblocking = "MPI_I" + lower + suffix;
    persistent = std::string("MPI_") + name + "_init" + suffix;
    extension = std::string("MPIX_") + name + "_init" + suffix;
  }

  std::string blocking, nonblocking, persistent, extension;
};

template <openhcoll_kind kind, auto signature>
void serve(const Names& names) {
  using Entry = Collective<kind, signature>;
  intercept(names.blocking, Entry::blocking, Entry::host_blocking);
  intercept(names.nonblocking, Entry::nonblocking, Entry::host_nonblocking);
  intercept(names.extension, Entry::persistent, Entry::host_persistent);
  intercept(names.persistent, Entry::persistent, Entry::host_persistent);
}

template <typename Count, typename Offset>
void serve_all(const char* suffix) {
  using Of = Signatures<Count, Offset>;
  serve<OPENHCOLL_BCAST, Of::bcast>({"Bcast", suffix});
  serve<OPENHCOLL_REDUCE, Of::reduce>({"Reduce", suffix});
  serve<OPENHCOLL_ALLREDUCE, Of::allreduce>({"Allreduce", suffix});
  serve<OPENHCOLL_GATHER, Of::gather>({"Gather", suffix});
  serve<OPENHCOLL_GATHERV, Of::gatherv>({"Gatherv", suffix});
  serve<OPENHCOLL_SCATTER, Of::scatter>({"Scatter", suffix});
  serve<OPENHCOLL_SCATTERV, Of::scatterv>({"Scatterv", suffix});
  serve<OPENHCOLL_ALLGATHER, Of::allgather>({"Allgather", suffix});
  serve<OPENHCOLL_ALLGATHERV, Of::allgatherv>({"Allgatherv", suffix});
  serve<OPENHCOLL_ALLTOALL, Of::alltoall>({"Alltoall", suffix});
  serve<OPENHCOLL_ALLTOALLV, Of::template alltoallv<MPI_Datatype>>({"Alltoallv", suffix});
  serve<OPENHCOLL_ALLTOALLW, Of::template alltoallv<const MPI_Datatype*>>({"Alltoallw", suffix});
  serve<OPENHCOLL_REDUCE_SCATTER, Of::reduce_scatter>({"Reduce_scatter", suffix});
  serve<OPENHCOLL_REDUCE_SCATTER_BLOCK, Of::reduce_scatter_block>({"Reduce_scatter_block", suffix});
  serve<OPENHCOLL_SCAN, Of::allreduce>({"Scan", suffix});
  serve<OPENHCOLL_EXSCAN, Of::exscan>({"Exscan", suffix});
}

}  // namespace

void intercept_collectives() {
  serve<OPENHCOLL_BARRIER, Signatures<int, int>::barrier>({"Barrier", ""});
  serve_all<int, int>("");
#if MPI_VERSION >= 4
  serve_all<MPI_Count, MPI_Aint>("_c");
#endif
}

}  // namespace openhcoll::pmpi
