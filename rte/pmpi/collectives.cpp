// The entry points of the collectives: every form of each is made from its signature.
#include <type_traits>
#include <utility>

#include "rte/mpi/declined_requests.hpp"
#include "rte/mpi/idle_reduce.hpp"
#include "rte/mpi/signatures.hpp"
#include "rte/pmpi/communicators.hpp"
#include "rte/pmpi/persistent.hpp"

namespace openhcoll::pmpi {
namespace {

constinit bool host_polls_requests = false;

/// From Open MPI 5 on, the Fortran bindings of these collectives store their arrays in any request
/// that is not complete, past the end of a generalised one.
#ifdef OPEN_MPI
template <typename Builder>
constexpr bool must_hide_generalised_request = std::is_same_v<Builder, ArrayArgumentBuilder>;
#else
template <typename Builder>
constexpr bool must_hide_generalised_request = false;
#endif

/// The runtime ends in MPI_Finalize, and a session's request could still be running then.
const char* fallback_reason_for_request(const Communicator& comm) {
  if (comm.may_outlive_world) return "session's communicator";
  return host_polls_requests ? nullptr : "no progress hook";
}

/// Null if the host must run the call.
inline const Communicator* served(MPI_Comm comm, openhcoll_kind kind, openhcoll_form form) {
  if (adapter.runtime == nullptr) return nullptr;
  const Communicator* found = communicators::find(comm);
  const char* fallback_reason = found != nullptr
                                    ? found->fallback_reason.load(std::memory_order_relaxed)
                                    : communicators::fallback_reason_for(comm);
  if (fallback_reason == nullptr && form != OPENHCOLL_BLOCKING)
    fallback_reason = fallback_reason_for_request(*found);
  if (fallback_reason == nullptr) [[likely]]
    return found;
  if (found == &communicators::file_communicator) return nullptr;
  core.count_fallback(adapter.runtime, kind, form, fallback_reason);
  return nullptr;
}

template <openhcoll_kind kind, auto signature>
struct Collective;

template <openhcoll_kind kind, typename Builder, typename... Arguments,
          void (*fill_in)(Builder&, Arguments...)>
struct Collective<kind, fill_in> {
  static inline int (*host_blocking)(Arguments..., MPI_Comm);
  static inline int (*host_nonblocking)(Arguments..., MPI_Comm, MPI_Request*);
  static inline int (*host_persistent)(Arguments..., MPI_Comm, MPI_Info, MPI_Request*);

  [[gnu::noinline]] static int run_declined(const Communicator& ours, Arguments... arguments) {
    const DeclinedCall declined(ours);
    return host_blocking(arguments..., ours.handle);
  }

  [[gnu::flatten]] static int blocking(Arguments... arguments, MPI_Comm comm) {
    if (const Communicator* ours = served(comm, kind, OPENHCOLL_BLOCKING)) {
      RetainedHandles retained;
      Builder builder(kind, *ours, adapter.concurrent ? &retained : nullptr);
      fill_in(builder, arguments...);
      const openhcoll_status status = submit(
          builder, OPENHCOLL_BLOCKING, [&] { return core.run(ours->context, &builder.call); });
      if (status != OPENHCOLL_DECLINED) return error_code_for(status, comm);
      return run_declined(*ours, arguments...);
    }
    return host_blocking(arguments..., comm);
  }

  static int make_request(openhcoll_form form, Arguments... arguments, MPI_Comm comm,
                          MPI_Request* handle, auto on_host) {
    const Communicator* ours = served(comm, kind, form);
    if (ours == nullptr) return on_host();
    RetainedHandles retained;
    Builder builder(kind, *ours, &retained);
    fill_in(builder, arguments...);
    if (handle == nullptr) builder.fall_back(ArgumentBuilder::invalid);
    openhcoll_request* request = submit_request(builder, *ours, form);
    if (request == nullptr) return declined_requests::make(*ours, form, handle, on_host);
    if constexpr (kind == OPENHCOLL_REDUCE) {
      const auto host_call = [&](MPI_Request* idle, Arguments... as_idle) {
        return form == OPENHCOLL_PERSISTENT ? host_persistent(as_idle..., comm, MPI_INFO_NULL, idle)
                                            : host_nonblocking(as_idle..., comm, idle);
      };
      if (builder.is_inter()) reduce_as_idle_rank(form, host_call, arguments...);
    }
    requests::Record& record = requests::make_record(request, *ours, std::move(retained));
    if (form == OPENHCOLL_PERSISTENT) {
      *handle = pmpi::persistent::add(record);
    } else if (must_hide_generalised_request<Builder>) {
      *handle = pmpi::persistent::add_single_run(record);
    } else {
      *handle = requests::begin_run(record);
      requests::release(record);
    }
    return MPI_SUCCESS;
  }

  static int nonblocking(Arguments... arguments, MPI_Comm comm, MPI_Request* request) {
    return make_request(OPENHCOLL_NONBLOCKING, arguments..., comm, request,
                        [&] { return host_nonblocking(arguments..., comm, request); });
  }

  static int persistent(Arguments... arguments, MPI_Comm comm, MPI_Info info,
                        MPI_Request* request) {
    return make_request(OPENHCOLL_PERSISTENT, arguments..., comm, request,
                        [&] { return host_persistent(arguments..., comm, info, request); });
  }
};

/// Names that the host lacks, such as MPI_Barrier_c, are skipped.
template <typename Count, typename Offset>
void serve_all(const char* suffix) {
  for_each_signature<Count, Offset>([&]<openhcoll_kind kind, auto signature>(const char* name) {
    using Entry = Collective<kind, signature>;
    const Names names(name, suffix);
    intercept(names.blocking, Entry::blocking, Entry::host_blocking);
    intercept(names.nonblocking, Entry::nonblocking, Entry::host_nonblocking);
    intercept(names.extension, Entry::persistent, Entry::host_persistent);
    intercept(names.persistent, Entry::persistent, Entry::host_persistent);
  });
}

}  // namespace

void intercept_collectives(bool takes_requests) {
  host_polls_requests = takes_requests;
  serve_all<int, int>("");
#if MPI_VERSION >= 4 || defined(MPICH_NAME)  // it may be loaded into a later MPICH
  serve_all<MPI_Count, MPI_Aint>("_c");
#endif
}

}  // namespace openhcoll::pmpi
