#include "rte/hcoll/core.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

extern "C" {
#include "rte/preload/loading.h"
}

namespace openhcoll::hcoll {
namespace {

void load_core() {
  std::array<char, PATH_MAX> path{};
  path_from_this_library(CORE_LIBRARY, path.data(), path.size());
#define FIND(name)                                                            \
  core.name = reinterpret_cast<decltype(core.name)>(load_adapter(path.data(), \
                                                                 "openhcoll"  \
                                                                 "_" #name));
  CORE_FUNCTIONS(FIND)
#undef FIND
}

}  // namespace

// The shim's adapter sees more calls than we do, but it starts later, so it has made no claim yet.
bool claim_process() {
  const bool shim_is_loaded = dlsym(RTLD_DEFAULT, "openhcoll_shim_is_loaded") != nullptr;
  if (shim_is_loaded && !adapter_is_forced(adapter_name)) return false;
  load_core();
  return core.claim_process(adapter_name) != 0;
}

void say(const std::string& line) { std::fprintf(stderr, "openhcoll: %s\n", line.c_str()); }

void give_up(const std::string& why) {
  say("libhcoll ends the job: " + why);
  std::abort();
}

}  // namespace openhcoll::hcoll
