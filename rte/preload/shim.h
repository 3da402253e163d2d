/* The preloaded library. It depends on nothing and does nothing until the program calls MPI, so it
 * is harmless in shells and other children. It knows no MPI's types: each entry point passes its
 * arguments on as machine words, to the adapter once MPI_Init has loaded one and else to the MPI.
 */
#ifndef OPENHCOLL_RTE_PRELOAD_SHIM_H
#define OPENHCOLL_RTE_PRELOAD_SHIM_H

#include "rte/preload/adapter_interface.h"

#define EXPORTED __attribute__((visibility("default")))

/* entry_points.c */
void redirect_entry_point(const char* name, openhcoll_any_function function);

/* host_library.c */

/* What the program would have called without the shim. Ends the process if there is nothing. */
openhcoll_any_function next_definition(const char* name);
/* A handle for the loaded MPI library, or null, and the name of its file. */
void* host_library(const char** path);
openhcoll_any_function function_in(void* library, const char* name);

/* For tools and tests: the adapter's name, or null unless the runtime is on; how many calls it
 * has taken on this rank; and the job's hierarchy, or null. */
EXPORTED const char* openhcoll_preload_adapter(void);
EXPORTED uint64_t openhcoll_preload_handled_calls(void);
EXPORTED const char* openhcoll_preload_describe_job(void);

#endif
