// The component's way to the shim of rte/preload/, which hcoll-run preloads.
#pragma once

#include <dlfcn.h>

#include <string>

#include "rte/mpi/adapter.hpp"

namespace openhcoll::ompi::shim {

inline bool is_loaded() { return dlsym(RTLD_DEFAULT, "openhcoll_shim_redirect") != nullptr; }

/// False without the shim. See `openhcoll_shim_sees_every_call`.
inline bool sees_every_call(const char* name) {
  auto* const ask = reinterpret_cast<bool (*)(const char*)>(
      dlsym(RTLD_DEFAULT, "openhcoll_shim_sees_every_call"));
  return ask != nullptr && ask(name);
}

/// Sends the program's calls of the function `name` to `ours`. It needs the shim.
template <typename Function>
void redirect(const std::string& name, Function* ours) {
  static auto* const in_shim = reinterpret_cast<void (*)(const char*, void*)>(
      dlsym(RTLD_DEFAULT, "openhcoll_shim_redirect"));
  in_shim(name.c_str(), reinterpret_cast<void*>(ours));
}

/// The same for a function of ours that calls `host_function`.
template <typename Function>
void interpose(const std::string& name, Function*& host_function, Function* ours) {
  if (mpi::find_in_host("P" + name, host_function)) redirect(name, ours);
}

}  // namespace openhcoll::ompi::shim
