// What the parts of the PMPI adapter share.
#pragma once

#include <string>

#include "rte/mpi/adapter.hpp"
#include "rte/preload/adapter_interface.h"

namespace openhcoll::pmpi {

using namespace mpi;

inline constinit const openhcoll_shim* shim = nullptr;

/// Sends the calls of `name`, and of its PMPI_ version, to `ours`.
template <typename Function>
void redirect(const std::string& name, Function* ours) {
  for (const std::string& alias : {name, "P" + name}) {
    shim->redirect(alias.c_str(), reinterpret_cast<openhcoll_any_function>(ours));
  }
}

/// If the host has `name`, sends its calls to `ours` and sets `hosts` to the host's PMPI_ version.
template <typename Function>
void intercept(const std::string& name, Function* ours, Function*& hosts) {
  Function* found = nullptr;
  if (!find_in_host("P" + name, found)) return;
  hosts = found;
  redirect(name, ours);
}

/// Registers with the host's progress engine, and says whether it has one.
bool register_progress_hook();
void unregister_progress_hook();
void drive_host();

/// At the start, before the program can have a second thread in MPI.
void probe_aliased_allreduce();

void intercept_collectives();
void intercept_completion();

}  // namespace openhcoll::pmpi
