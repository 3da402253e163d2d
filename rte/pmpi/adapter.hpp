// What the parts of the PMPI adapter share.
#pragma once

#include <mpi.h>
#include <openhcoll/openhcoll.h>

#include <cstdint>
#include <mutex>
#include <string>
#include <type_traits>

#include "rte/preload/adapter_interface.h"

namespace openhcoll::pmpi {

struct Adapter {
  const openhcoll_shim* shim = nullptr;
  openhcoll_runtime* runtime = nullptr;  // null once MPI_Finalize has begun
  MPI_Comm self{};                       // a private copy of MPI_COMM_SELF, which returns errors
  bool concurrent = false;               // MPI_THREAD_MULTIPLE
  bool host_has_hook = false;
};

inline constinit Adapter adapter;

/// Locks only under MPI_THREAD_MULTIPLE.
template <typename Mutex>
[[nodiscard]] std::unique_lock<Mutex> lock_if_concurrent(Mutex& mutex) {
  return adapter.concurrent ? std::unique_lock(mutex) : std::unique_lock<Mutex>();
}

/// Sets `function` to the MPI library's own, or null. This is the only way to a function that the
/// shim also defines, or that some versions of the MPI lack.
template <typename Function>
bool find_in_host(const std::string& name, Function*& function) {
  function = reinterpret_cast<Function*>(adapter.shim->find(name.c_str()));
  return function != nullptr;
}

/// If the host has `name`, sends its calls to `ours` and sets `hosts` to the host's PMPI_ version.
template <typename Function>
void intercept(const std::string& name, Function* ours, Function*& hosts) {
  Function* found = nullptr;
  if (!find_in_host("P" + name, found)) return;
  hosts = found;
  for (const std::string& alias : {name, "P" + name}) {
    adapter.shim->redirect(alias.c_str(), reinterpret_cast<openhcoll_any_function>(ours));
  }
}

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

/// What a call returns for a finished collective, after the error handler has had its say.
inline int error_code_for(openhcoll_status outcome, MPI_Comm comm) {
  if (outcome == OPENHCOLL_OK) return MPI_SUCCESS;
  const int code = outcome == OPENHCOLL_TRUNCATED ? MPI_ERR_TRUNCATE : MPI_ERR_REQUEST;
  PMPI_Comm_call_errhandler(comm, code);
  return code;
}

/// The table of callbacks, over the public MPI interface.
openhcoll_host host_callbacks();

/// Registers with the host's progress engine, and says whether it has one.
bool register_progress_hook();
void unregister_progress_hook();
void drive_host();

void intercept_collectives();
void intercept_completion();

}  // namespace openhcoll::pmpi
