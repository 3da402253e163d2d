/* The preloaded library. It depends on nothing and does nothing until the program calls MPI, so it
 * is harmless in shells and other children. It knows no MPI's types: each entry point passes its
 * arguments on as machine words, to the adapter once MPI_Init has loaded one and else to the MPI.
 */
#ifndef OPENHCOLL_RTE_PRELOAD_SHIM_H
#define OPENHCOLL_RTE_PRELOAD_SHIM_H

#include "rte/preload/adapter_interface.h"

#define EXPORTED __attribute__((visibility("default")))

/* shim.c: an entry point is called for the first time, and no adapter has redirected it. */
void note_first_call(void);

/* adapters.c: a handle for the adapter, or null if none fits. */
void* load_best_adapter(const openhcoll_shim* shim);

/* entry_points.c */
void redirect_entry_point(const char* name, openhcoll_any_function function);

/* component.c: around MPI_Init. Shows Open MPI our component, if it is the release that this fits.
 */
void offer_component(void);
void end_offer_of_component(void);

/* host_library.c */

/* What the program would have called without the shim. Ends the process if there is nothing. */
openhcoll_any_function next_definition(const char* name);
/* A handle for the loaded MPI library, or null, and the name of its file. */
void* host_library(const char** path);
openhcoll_any_function function_in(void* library, const char* name);

/* For the component: sends calls of `name` to `ours`, unless a profiler comes before `hosts`. */
EXPORTED void openhcoll_shim_overtake(const char* name, openhcoll_any_function hosts,
                                      openhcoll_any_function ours);

/* libhcoll looks for this name, and then leaves the process to the shim. */
EXPORTED void openhcoll_shim_is_loaded(void);

#endif
