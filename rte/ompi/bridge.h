/* Open MPI's internal headers are not C++. So module.c, request.c and startup.c hold all that needs
 * them, and meet the C++ half of the adapter here. */
#ifndef OPENHCOLL_RTE_OMPI_BRIDGE_H
#define OPENHCOLL_RTE_OMPI_BRIDGE_H

#include <mpi.h>
#include <openhcoll/openhcoll.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { form_count = OPENHCOLL_PERSISTENT + 1 };

typedef void (*CollFunction)(void);

/* One form of one collective in a communicator's table: a function, and its last argument. */
typedef struct TableEntry {
  CollFunction function;
  void* module;
} TableEntry;

/* Our part of the module that serves one communicator. */
typedef struct ModuleState {
  MPI_Comm comm;
  uint32_t context_id;
  void* served;               /* the C++ half's; null until the first call */
  TableEntry* blocking_below; /* by kind; null until a blocking call is declined */
  /* See constructors.hpp. */
  void* for_agreements; /* like `served` */
  bool is_in_constructor;
  bool has_had_idup;
} ModuleState;

/* The C half. */

/* Where a module has its ModuleState. */
extern const size_t module_state_offset;
/* Whether ours is the communicator's highest-priority module. */
bool has_highest_priority(const ModuleState* state);
/* Null if the handle is invalid, or another module gets its nonblocking allreduces. */
ModuleState* state_for_iallreduce(MPI_Comm comm);
/* What would run without us. */
TableEntry entry_below(const ModuleState* state, int kind, int form);
/* Exchanges the communicator's blocking entries with those in `blocking_below`. */
void swap_blocking_entries(ModuleState* state);
/* Its present entry for a blocking collective. */
TableEntry blocking_entry(MPI_Comm comm, int kind);

/* Of any Open MPI object: a communicator, a datatype, an op, a request. */
void retain_object(void* object);
void release_object(void* object);
bool type_has_envelope(MPI_Datatype type);
/* See Adapter::list_members. */
void list_members(MPI_Comm comm, int* world_ranks);

/* A request of Open MPI's own kind, for any number of collectives in turn. */
MPI_Request request_new(void* owner);
/* Null for a request that is not ours. */
void* request_owner(MPI_Request request);
void request_open(MPI_Request request, MPI_Comm comm, bool persistent);
void request_activate(MPI_Request request);
void request_complete(MPI_Request request, int error);
/* The one handle for all that are complete from the start. */
MPI_Request request_that_is_complete(void);
/* A request for a collective that moves no data. */
int request_make_empty(MPI_Request* request, bool persistent);

/* The C++ half. */

/* By kind, and within that by form. */
const CollFunction* our_functions(void);
/* At the end of MPI_Init. False if the runtime has not started. */
bool on_mpi_started(void* (*find)(const char* name));
/* From Open MPI's progress loop. Returns the number of events. */
int on_progress(void);
void on_module_destroyed(ModuleState* state);
int on_request_start(void* owner);
void on_request_free(void* owner);

#ifdef __cplusplus
}
#endif

#endif
