#include "rte/ompi/bypass.hpp"

#include <bit>
#include <utility>

#include "rte/mpi/declined_requests.hpp"
#include "rte/mpi/signatures.hpp"
#include "rte/ompi/requests.hpp"
#include "rte/ompi/shim.hpp"

namespace openhcoll::ompi::bypass {
namespace {

using shim::interpose;

const Communicator* cached_communicator(MPI_Comm comm, openhcoll_kind kind, openhcoll_form form) {
  const Communicator* cached = cached_communicators[form][kind].load(std::memory_order_acquire);
  return cached != nullptr && cached->handle == comm ? cached : nullptr;
}

template <openhcoll_kind kind, auto signature>
struct Collective;

template <openhcoll_kind kind, typename Builder, typename... Arguments,
          void (*fill_in)(Builder&, Arguments...)>
struct Collective<kind, fill_in> {
  static inline int (*host_blocking)(Arguments..., MPI_Comm);
  static inline int (*host_nonblocking)(Arguments..., MPI_Comm, MPI_Request*);

  static bool can_bypass(const ArgumentBuilder& builder) {
    return builder.fallback_reason() == nullptr && !builder.has_aliased_buffers() &&
           !builder.is_empty<kind>();
  }

  /// The binding leads to our module, which must not offer the call again: it has been counted, and
  /// the ranks may have voted on it, while those without the bypass vote once.
  template <typename Request>
  [[gnu::noinline]] static int run_declined(const Communicator& ours, Arguments... arguments,
                                            Request request) {
    ours.is_in_declined_call = true;
    const int error = request == nullptr ? host_blocking(arguments..., ours.handle)
                                         : host_nonblocking(arguments..., ours.handle, request);
    ours.is_in_declined_call = false;
    if (request != nullptr)
      return declined_requests::make(ours, OPENHCOLL_NONBLOCKING, request, [&] { return error; });
    core.end_declined_call(ours.context);
    return error;
  }

  [[gnu::flatten]] static int blocking(Arguments... arguments, MPI_Comm comm) {
    if (const Communicator* ours = cached_communicator(comm, kind, OPENHCOLL_BLOCKING)) {
      RetainedHandles retained;
      Builder builder(kind, *ours, adapter.concurrent ? &retained : nullptr);
      fill_in(builder, arguments...);
      const openhcoll_status status =
          can_bypass(builder) ? core.run(ours->context, &builder.call) : OPENHCOLL_INVALID_ARGUMENT;
      if (status == OPENHCOLL_DECLINED) return run_declined(*ours, arguments..., nullptr);
      if (status != OPENHCOLL_INVALID_ARGUMENT) return error_code_for(status, comm);
    }
    return host_blocking(arguments..., comm);
  }

  [[gnu::flatten]] static int nonblocking(Arguments... arguments, MPI_Comm comm,
                                          MPI_Request* handle) {
    const Communicator* ours = cached_communicator(comm, kind, OPENHCOLL_NONBLOCKING);
    if (ours != nullptr && handle != nullptr) {
      RetainedHandles retained;
      Builder builder(kind, *ours, &retained);
      fill_in(builder, arguments...);
      openhcoll_request* request = nullptr;
      const openhcoll_status status = can_bypass(builder)
                                          ? core.start(ours->context, &builder.call, &request)
                                          : OPENHCOLL_INVALID_ARGUMENT;
      if (status == OPENHCOLL_DECLINED) return run_declined(*ours, arguments..., handle);
      if (status == OPENHCOLL_OK) {
        *handle = requests::add(request, comm, kind, OPENHCOLL_NONBLOCKING, std::move(retained));
        return MPI_SUCCESS;
      }
    }
    return host_nonblocking(arguments..., comm, handle);
  }
};

decltype(MPI_Wait)* host_wait;

/// Our own loop notices the end sooner than Open MPI's, which polls all of its transports.
int wait(MPI_Request* handle, MPI_Status* status) {
  const declined_requests::InUse in_use(OPENHCOLL_WAITING, 1, handle);
  if (serving && handle != nullptr && *handle != nullptr) requests::await_if_ours(*handle);
  return host_wait(handle, status);
}

/// For the other functions that take requests, while the host's own are watched.
template <auto function, openhcoll_activity activity>
struct Watching;

template <typename... Rest, int (*function)(MPI_Request*, Rest...), openhcoll_activity activity>
struct Watching<function, activity> {
  static inline decltype(function) host;
  static int ours(MPI_Request* handle, Rest... rest) {
    const declined_requests::InUse in_use(activity, 1, handle);
    return host(handle, rest...);
  }
};

template <typename... Rest, int (*function)(int, MPI_Request*, Rest...),
          openhcoll_activity activity>
struct Watching<function, activity> {
  static inline decltype(function) host;
  static int ours(int count, MPI_Request* handles, Rest... rest) {
    const declined_requests::InUse in_use(activity, count, handles);
    return host(count, handles, rest...);
  }
};

template <auto function, openhcoll_activity activity>
void watch(const char* name) {
  interpose(name, Watching<function, activity>::host, Watching<function, activity>::ours);
}

decltype(MPI_Request_free)* host_request_free;

int request_free(MPI_Request* handle) {
  declined_requests::forget(handle);
  return host_request_free(handle);
}

void watch_declined_requests() {
  declined_requests::start();
  if (!declined_requests::are_watched) return;
  watch<MPI_Start, OPENHCOLL_STARTING>("MPI_Start");
  watch<MPI_Startall, OPENHCOLL_STARTING>("MPI_Startall");
  watch<MPI_Test, OPENHCOLL_POLLING>("MPI_Test");
  watch<MPI_Testany, OPENHCOLL_POLLING>("MPI_Testany");
  watch<MPI_Testsome, OPENHCOLL_POLLING>("MPI_Testsome");
  watch<MPI_Testall, OPENHCOLL_POLLING>("MPI_Testall");
  watch<MPI_Waitany, OPENHCOLL_POLLING>("MPI_Waitany");
  watch<MPI_Waitsome, OPENHCOLL_POLLING>("MPI_Waitsome");
  watch<MPI_Waitall, OPENHCOLL_WAITING>("MPI_Waitall");
  interpose("MPI_Request_free", host_request_free, request_free);
}

}  // namespace

void start() {
  if (!shim::is_loaded()) return;
  for_each_signature<int, int>([]<openhcoll_kind kind, auto signature>(const char* name) {
    using Entry = Collective<kind, signature>;
    const Names names(name, "");
    interpose(names.blocking, Entry::host_blocking, Entry::blocking);
    interpose(names.nonblocking, Entry::host_nonblocking, Entry::nonblocking);
  });
  interpose("MPI_Wait", host_wait, wait);
  watch_declined_requests();
  shim::redirect("MPI_Abort", report_and_abort);
}

// With threads only the world is cached: another thread could free a cached communicator while this
// one compares its handle.
void cache_communicator(const ModuleState& state, openhcoll_kind kind, openhcoll_form form) {
  const bool lasts = !adapter.concurrent || state.comm == MPI_COMM_WORLD;
  const auto* served = static_cast<const Communicator*>(state.served);
  // Between two groups we cannot tell which calls the binding would have kept from us.
  const bool counts_calls_alike = served->remote_size == 0 || form == OPENHCOLL_BLOCKING;
  if (!lasts || !counts_calls_alike || !has_highest_priority(&state)) return;
  served->cached_kinds |= 1U << kind;
  cached_communicators[form][kind].store(served, std::memory_order_release);
}

void evict(const Communicator* comm) {
  constexpr std::uint32_t all_kinds = (1U << OPENHCOLL_KIND_COUNT) - 1;
  for (std::uint32_t kinds = comm != nullptr ? comm->cached_kinds : all_kinds; kinds != 0;
       kinds &= kinds - 1) {
    for (auto& of_form : cached_communicators) {
      auto& entry = of_form[std::countr_zero(kinds)];
      if (comm == nullptr || entry.load(std::memory_order_relaxed) == comm) entry = nullptr;
    }
  }
}

}  // namespace openhcoll::ompi::bypass
