#include "rte/hcoll/core.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "rte/load/quietly.h"

namespace openhcoll::hcoll {
namespace {

/// The core lies beside this library.
std::string path_of_core() {
  Dl_info self{};
  const std::string path = dladdr(&core, &self) != 0 ? self.dli_fname : "";
  return path.substr(0, path.rfind('/') + 1) + CORE_LIBRARY;
}

void* find(void* library, const char* name) {
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  // Ranks that did load it would wait for this one.
  if (function == nullptr) give_up(std::string("cannot load the core library: ") + dlerror());
  return function;
}

}  // namespace

void load_core() {
  void* library = load_keeping_signal_handlers(path_of_core().c_str());
#define FIND(name) \
  core.name = reinterpret_cast<decltype(core.name)>(find(library, "openhcoll_" #name));
  CORE_FUNCTIONS(FIND)
#undef FIND
}

void say(const std::string& line) { std::fprintf(stderr, "openhcoll: %s\n", line.c_str()); }

void give_up(const std::string& why) {
  say("libhcoll ends the job: " + why);
  std::abort();
}

}  // namespace openhcoll::hcoll
