// The entry points of the collectives: every form of each is made from its signature.
#include <utility>

#include "rte/mpi/signatures.hpp"
#include "rte/pmpi/communicators.hpp"
#include "rte/pmpi/requests.hpp"

namespace openhcoll::pmpi {
namespace {

/// Null if the call is the host's.
inline const Communicator* served(MPI_Comm comm, openhcoll_kind kind, openhcoll_form form) {
  if (adapter.runtime == nullptr) return nullptr;
  const Communicator* found = communicators::find(comm);
  if (found != nullptr && found->context != nullptr) [[likely]]
    return found;
  if (found == &communicators::of_a_file) return nullptr;
  openhcoll_count_fallback(adapter.runtime, kind, form,
                           found != nullptr ? "intercommunicator" : Draft::invalid);
  return nullptr;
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
      Hold against_other_threads;
      Sheet draft(kind, *ours, adapter.concurrent ? &against_other_threads : nullptr);
      fill_in(draft, arguments...);
      const openhcoll_status status = offer(
          draft, OPENHCOLL_BLOCKING, [&] { return openhcoll_run(ours->context, &draft.call); });
      if (status != OPENHCOLL_DECLINED) return error_code_for(status, comm);
    }
    return host_blocking(arguments..., comm);
  }

  static bool take(openhcoll_form form, Arguments... arguments, MPI_Comm comm,
                   MPI_Request* handle) {
    const Communicator* ours = served(comm, kind, form);
    if (ours == nullptr) return false;
    Hold hold;
    Sheet draft(kind, *ours, &hold);
    fill_in(draft, arguments...);
    if (handle == nullptr) draft.object(Draft::invalid);
    openhcoll_request* request = offer_request(draft, *ours, form);
    if (request == nullptr) return false;
    *handle = requests::add(request, comm, form == OPENHCOLL_PERSISTENT, std::move(hold));
    return true;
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

/// Names that the host lacks, such as MPI_Barrier_c, are passed over.
template <typename Count, typename Offset>
void serve_all(const char* suffix) {
  for_each_signature<Count, Offset>([&]<openhcoll_kind kind, auto signature>(const char* name) {
    using Entry = Collective<kind, signature>;
    const Names names(name, suffix);
    intercept(names.blocking, Entry::blocking, Entry::host_blocking);
    intercept(names.nonblocking, Entry::nonblocking, Entry::host_nonblocking);
    if (find_in_host("P" + names.persistent, Entry::host_persistent) ||
        find_in_host("P" + names.extension, Entry::host_persistent)) {
      redirect(names.persistent, Entry::persistent);  // a program finds both names in the shim
      redirect(names.extension, Entry::persistent);
    }
  });
}

}  // namespace

void intercept_collectives() {
  serve_all<int, int>("");
#if MPI_VERSION >= 4 || defined(MPICH_NAME)  // it may be loaded into a later MPICH
  serve_all<MPI_Count, MPI_Aint>("_c");
#endif
}

}  // namespace openhcoll::pmpi
