#include "tools/common/running.h"

#include <dlfcn.h>
#include <openhcoll/openhcoll.h>

/* Looked up once the core is there; it is never loaded for this. */
static struct {
  __typeof__(&openhcoll_running) running;
  __typeof__(&openhcoll_host_name) host_name;
  __typeof__(&openhcoll_describe_job) describe_job;
  __typeof__(&openhcoll_network) network;
  __typeof__(&openhcoll_statistics) statistics;
  __typeof__(&openhcoll_handled_calls) handled_calls;
  __typeof__(&openhcoll_replace_rules) replace_rules;
} core;

static openhcoll_runtime* runtime(void) {
  if (core.running == NULL) {
    void* library = dlopen("libopenhcoll.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (library == NULL) return NULL;
    core.host_name = dlsym(library, "openhcoll_host_name");
    core.describe_job = dlsym(library, "openhcoll_describe_job");
    core.network = dlsym(library, "openhcoll_network");
    core.statistics = dlsym(library, "openhcoll_statistics");
    core.handled_calls = dlsym(library, "openhcoll_handled_calls");
    core.replace_rules = dlsym(library, "openhcoll_replace_rules");
    core.running = dlsym(library, "openhcoll_running");
  }
  return core.running();
}

const char* running_adapter(void) {
  openhcoll_runtime* found = runtime();
  return found != NULL ? core.host_name(found) : NULL;
}

const char* running_hierarchy(void) {
  openhcoll_runtime* found = runtime();
  return found != NULL ? core.describe_job(found) : NULL;
}

const char* running_network(void) {
  openhcoll_runtime* found = runtime();
  return found != NULL ? core.network(found) : "";
}

const char* running_statistics(void) {
  openhcoll_runtime* found = runtime();
  return found != NULL ? core.statistics(found) : NULL;
}

uint64_t running_handled_calls(void) {
  openhcoll_runtime* found = runtime();
  return found != NULL ? core.handled_calls(found) : 0;
}

int running_replace_rules(const char* tuning_text) {
  openhcoll_runtime* found = runtime();
  return found != NULL && core.replace_rules(found, tuning_text) == OPENHCOLL_OK;
}

void* function_of_host(const char* name) {
  void* (*ask_shim)(const char*) = dlsym(RTLD_DEFAULT, "openhcoll_shim_host_function");
  if (ask_shim != NULL) return ask_shim(name);
  Dl_info mpi;
  if (!dladdr(dlsym(RTLD_NEXT, "PMPI_Get_library_version"), &mpi)) return NULL;
  return dlsym(dlopen(mpi.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}
