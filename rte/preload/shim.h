/* The preloaded library. It needs only an old C library and does nothing in a process without an
 * MPI, so it is harmless in shells and other children. It knows no MPI's types: each entry point
 * passes its arguments on as machine words, to the adapter once there is one and else to the MPI.
 */
#ifndef OPENHCOLL_RTE_PRELOAD_SHIM_H
#define OPENHCOLL_RTE_PRELOAD_SHIM_H

#include <stdbool.h>

#include "rte/preload/adapter_interface.h"
#include "rte/start/mpi_abi.h"

#define EXPORTED __attribute__((visibility("default")))

/* shim.c */

/* False once MPI_Init has been called, or the ranks have agreed to start in a session. */
bool may_start(void);
/* Collective over the world, or over the communicator at this address unless it is 0. An obstacle
 * on any rank keeps the runtime from starting. */
bool all_ranks_agree(Word comm_address, const char* obstacle);
/* Once the ranks have agreed: `attach` and `detach` of adapter_interface.h. */
bool attach_adapter(Word world_address, Word first_comm_address);
void detach_adapter(void);

/* sessions.c */
void watch_sessions(void* mpi);
/* After an MPI_Init that follows the start in a session. */
void count_world_as_session(void);

/* adapters.c: null if none fits, and then `failure` is set if one would not even load. */
const openhcoll_adapter* load_best_adapter(const openhcoll_shim* shim, const char** failure);

/* entry_points.c */

/* Interposes the entry points on the MPI's functions. False if the system forbids it. */
bool install_entry_points(void* mpi);
/* Both are null unless an entry point of this name has been installed. */
void* function_behind_entry_point(const char* name);
void* target_of_entry_point(const char* name);
/* Whether no tool comes before it, under the MPI_ name or the PMPI_ one. */
bool both_names_lead_to_entry_point(const char* name);

/* component.c: around MPI_Init. Adds our component's folder, if Open MPI is the release that the
 * component was built for.
 */
void add_component_path(void* mpi, const char* path);
void release_opal_utilities(void);

/* host_library.c */

/* What the program would have called without the shim, or null. */
void* next_definition(const char* name);
/* A handle for the library that holds `symbol`, and the name of its file. Null for null. */
void* library_of(const void* symbol, const char** path);

/* For the component, libhcoll and the tools. A name may begin with MPI_ or PMPI_. */

/* False if a caller may have taken the function's address before the shim could change it: the MPI
 * was loaded late, or a tool wraps the function. */
EXPORTED bool openhcoll_shim_sees_every_call(const char* name);
/* The MPI library's own function, or null. */
EXPORTED void* openhcoll_shim_host_function(const char* name);
/* Sends the calls that reach the MPI's function to `function`, if it has an entry point. */
EXPORTED void openhcoll_shim_redirect(const char* name, void* function);

/* If this process is the proxy of MPICH's launcher. */
void leave_environment_of_hydra_proxy(void);

#endif
