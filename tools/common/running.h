/* How a tool or a test, which is not linked with the core, asks the runtime that an adapter has
 * started in its process. For C and C++. */
#ifndef OPENHCOLL_TOOLS_COMMON_RUNNING_H
#define OPENHCOLL_TOOLS_COMMON_RUNNING_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each gives null or 0 if no runtime is running. */
const char* running_adapter(void);
const char* running_hierarchy(void);
const char* running_network(void); /* empty, never null */
const char* running_statistics(void);
uint64_t running_handled_calls(void);
int running_replace_rules(const char* tuning_text);

/* The MPI library's own function, or null. The shim also takes the calls that dlsym would find. */
void* function_of_host(const char* name);
/* For one that mpi.h declares, in C++: `OF_HOST(PMPI_Bcast)(buffer, ...)`. */
#define OF_HOST(function)                                                     \
  [] {                                                                        \
    static const auto found =                                                 \
        reinterpret_cast<decltype(&(function))>(function_of_host(#function)); \
    return found;                                                             \
  }()

#ifdef __cplusplus
}
#endif

#endif
