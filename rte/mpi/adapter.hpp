// What the preload layer and the Open MPI component share. It uses the public MPI interface only.
#pragma once

#include <mpi.h>
#include <openhcoll/openhcoll.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>

#include "rte/mpi/topology.hpp"
#include "rte/start/core.h"

namespace openhcoll::mpi {

struct Adapter {
  openhcoll_runtime* runtime = nullptr;  // null before the start, and after the end
  MPI_Comm world{};         // MPI_COMM_WORLD, or with Sessions alone a private one of all processes
  MPI_Comm self{};          // a private copy of MPI_COMM_SELF, which returns errors
  bool concurrent = false;  // MPI_THREAD_MULTIPLE
  bool has_only_sessions = false;
  bool host_has_hook = false;
  void* (*find)(const char* name) = nullptr;   // see find_in_host
  bool (*has_envelope)(void* type) = nullptr;  // see types::HostAbi
  /// If set, a faster way to do what `openhcoll_host::members` does.
  void (*list_members)(MPI_Comm comm, int* world_ranks) = nullptr;
};

inline constinit Adapter adapter;

/// Our state for one communicator. The runtime gets its address as the group's handle.
struct Communicator {
  MPI_Comm handle{};
  openhcoll_context* context = nullptr;
  int size = 0;
  int rank = 0;
  int remote_size = 0;                                 // of an intercommunicator
  bool may_outlive_world = false;                      // it may belong to an MPI session
  std::uint64_t serial_number = 0;                     // unlike a handle, never used again
  std::atomic<const char*> fallback_reason = nullptr;  // if all of its calls are left to the host
  mutable std::unique_ptr<const Topology> topology;    // null until a neighbourhood collective
  // For rte/ompi/bypass.cpp.
  mutable bool is_in_declined_call = false;
  mutable std::uint32_t cached_kinds = 0;  // a bit for each

  void leave_to_host(const char* why) { fallback_reason = why; }
  /// Fills in the handle, the sizes and the rank.
  void describe(MPI_Comm comm);
  void create_context(const openhcoll_identity* identity);
};

inline int error_class_of(openhcoll_status outcome) {
  switch (outcome) {
    case OPENHCOLL_OK: return MPI_SUCCESS;
    case OPENHCOLL_TRUNCATED: return MPI_ERR_TRUNCATE;
    case OPENHCOLL_MISMATCH: return MPI_ERR_ARG;
    default: return MPI_ERR_REQUEST;
  }
}

/// Around the host's run of a blocking call that the runtime was offered.
class DeclinedCall {
 public:
  explicit DeclinedCall(const Communicator& comm) : context_(comm.context) {}
  DeclinedCall(const DeclinedCall&) = delete;
  DeclinedCall& operator=(const DeclinedCall&) = delete;
  ~DeclinedCall() { core.end_declined_call(context_); }

 private:
  openhcoll_context* context_;
};

/// For MPI_Abort: writes the reports first.
int report_and_abort(MPI_Comm comm, int code);

/// What differs from one adapter to the next.
struct Hooks {
  const char* name;
  void (*drive_host)(void* unused);
  /// Called in MPI_Finalize, after the program's last collective, unless there are only Sessions.
  /// Must call `stop_runtime`.
  void (*on_finalize)();
};

/// Collective over the world, once MPI is up and `adapter.world`, `adapter.find` and
/// `adapter.host_has_hook` are set. False if the job has the runtime switched off.
bool start_runtime(const Hooks& hooks);
void stop_runtime();

/// The table of callbacks.
openhcoll_host host_callbacks(const Hooks& hooks);

/// Locks only under MPI_THREAD_MULTIPLE.
template <typename Mutex>
[[nodiscard, gnu::always_inline]] inline std::unique_lock<Mutex> lock_if_concurrent(Mutex& mutex) {
  return adapter.concurrent ? std::unique_lock(mutex) : std::unique_lock<Mutex>();
}

/// Sets `function` to the MPI library's own, or null. Use this for any function that the shim
/// interposes, or that some versions of the MPI lack.
template <typename Function>
bool find_in_host(const std::string& name, Function*& function) {
  function = reinterpret_cast<Function*>(adapter.find(name.c_str()));
  return function != nullptr;
}

/// The same, for a function that every MPI has: `HOST_FUNCTION(PMPI_Bcast)(buffer, ...)`.
#define HOST_FUNCTION(function) \
  reinterpret_cast<decltype(&(function))>(mpi::adapter.find(#function))

// Handles are pointers in Open MPI and integers in MPICH.

template <typename Handle>
std::uintptr_t number_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uintptr_t>(handle);
  } else {
    return static_cast<std::make_unsigned_t<Handle>>(handle);
  }
}

template <typename Handle>
void* as_pointer(Handle handle) {
  return reinterpret_cast<void*>(number_of(handle));
}

template <typename Handle>
Handle as_handle(void* pointer) {
  if constexpr (std::is_pointer_v<Handle>) {
    return static_cast<Handle>(pointer);
  } else {
    return static_cast<Handle>(reinterpret_cast<std::uintptr_t>(pointer));
  }
}

/// The MPI error code of a finished collective. On failure it calls the error handler first.
inline int error_code_for(openhcoll_status outcome, MPI_Comm comm) {
  if (outcome == OPENHCOLL_OK) return MPI_SUCCESS;
  const int code = error_class_of(outcome);
  PMPI_Comm_call_errhandler(comm, code);
  return code;
}

}  // namespace openhcoll::mpi
