/* The module that serves one communicator, and its entries in the communicator's table. */
#include "rte/ompi/module.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ompi/datatype/ompi_datatype.h"
#include "ompi/mca/coll/base/coll_base_util.h"
#include "rte/ompi/bridge.h"

typedef struct openhcoll_module_t {
  mca_coll_base_module_t super;
  ModuleState state;
} openhcoll_module_t;

const size_t module_state_offset = offsetof(openhcoll_module_t, state);

/* Each entry has its own type, so they are reached by their offsets. */
typedef struct EntryOffsets {
  size_t in_module;
  size_t function_in_table;
  size_t module_in_table;
} EntryOffsets;

#define OFFSETS(name)                                                                 \
  {offsetof(mca_coll_base_module_t, name), offsetof(mca_coll_base_comm_coll_t, name), \
   offsetof(mca_coll_base_comm_coll_t, name##_module)}

static const EntryOffsets entry_offsets[][form_count] = {
#define COLLECTIVE(kind, capitalised, name, ...) \
  {OFFSETS(coll_##name), OFFSETS(coll_i##name), OFFSETS(coll_##name##_init)},
#include "algos/collectives.def"
};
_Static_assert(sizeof entry_offsets / sizeof *entry_offsets == OPENHCOLL_KIND_COUNT,
               "collectives.def needs a row for each kind");

static TableEntry read_entry(MPI_Comm comm, const EntryOffsets* offsets) {
  const char* table = (const char*)comm->c_coll;
  return (TableEntry){*(const CollFunction*)(table + offsets->function_in_table),
                      *(void* const*)(table + offsets->module_in_table)};
}

static void write_entry(MPI_Comm comm, const EntryOffsets* offsets, TableEntry entry) {
  char* table = (char*)comm->c_coll;
  *(CollFunction*)(table + offsets->function_in_table) = entry.function;
  *(void**)(table + offsets->module_in_table) = entry.module;
}

/* Reads the module list and not the table, where coll/han temporarily installs the module below it.
 */
bool has_highest_priority(const ModuleState* state) {
  const mca_coll_base_avail_coll_t* last_enabled =
      (mca_coll_base_avail_coll_t*)opal_list_get_last(state->comm->c_coll->module_list);
  return (const char*)last_enabled->ac_module + module_state_offset == (const char*)state;
}

/* The list is in rising priority. */
TableEntry entry_below(const ModuleState* state, int kind, int form) {
  TableEntry below = {NULL, NULL};
  mca_coll_base_avail_coll_t* enabled = NULL;
  OPAL_LIST_FOREACH(enabled, state->comm->c_coll->module_list, mca_coll_base_avail_coll_t) {
    char* module = (char*)enabled->ac_module;
    if (module + module_state_offset == (const char*)state) break;
    const CollFunction function = *(CollFunction*)(module + entry_offsets[kind][form].in_module);
    if (function != NULL) below = (TableEntry){function, module};
  }
  return below;
}

/* An entry that is swapped into the communicator's table must own a reference. */
static void find_blocking_entries(ModuleState* state) {
  state->blocking_below = malloc(OPENHCOLL_KIND_COUNT * sizeof(TableEntry));
  if (state->blocking_below == NULL) abort();
  for (int kind = 0; kind < OPENHCOLL_KIND_COUNT; ++kind) {
    const TableEntry below = entry_below(state, kind, OPENHCOLL_BLOCKING);
    if (below.module != NULL) retain_object(below.module);
    state->blocking_below[kind] = below;
  }
}

void swap_blocking_entries(ModuleState* state) {
  if (state->blocking_below == NULL) find_blocking_entries(state);
  for (int kind = 0; kind < OPENHCOLL_KIND_COUNT; ++kind) {
    const TableEntry on_top = blocking_entry(state->comm, kind);
    write_entry(state->comm, &entry_offsets[kind][OPENHCOLL_BLOCKING], state->blocking_below[kind]);
    state->blocking_below[kind] = on_top;
  }
}

TableEntry blocking_entry(MPI_Comm comm, int kind) {
  return read_entry(comm, &entry_offsets[kind][OPENHCOLL_BLOCKING]);
}

void retain_object(void* object) { OBJ_RETAIN(object); }

void release_object(void* object) {
  opal_object_t* counted = object;
  OBJ_RELEASE(counted);
}

bool type_has_envelope(MPI_Datatype type) {
  return type->args != NULL || ompi_datatype_is_predefined(type);
}

/* A process is named by its job and its rank in that job's world. */
void list_members(MPI_Comm comm, int* world_ranks) {
  const opal_jobid_t our_job = ompi_group_get_proc_name(MPI_COMM_WORLD->c_local_group, 0).jobid;
  const int local = ompi_comm_size(comm);
  for (int rank = 0; rank < local + ompi_comm_remote_size(comm); ++rank) {
    const opal_process_name_t name =
        rank < local ? ompi_group_get_proc_name(comm->c_local_group, rank)
                     : ompi_group_get_proc_name(comm->c_remote_group, rank - local);
    world_ranks[rank] = name.jobid == our_job ? (int)name.vpid : -1;
  }
}

static int fail_without_lower_modules(MPI_Comm comm) {
  if (comm == MPI_COMM_WORLD && ompi_comm_rank(comm) == 0) {
    fputs(
        "openhcoll: the component is not used, because it needs coll/basic and coll/libnbc below "
        "it; check the MCA parameters coll and coll_openhcoll_priority\n",
        stderr);
  }
  return OMPI_ERR_NOT_FOUND;
}

/* Whether Open MPI needs some module to run this collective on every such communicator. */
static bool is_required(MPI_Comm comm, int kind) {
  const bool is_scan = kind == OPENHCOLL_SCAN || kind == OPENHCOLL_EXSCAN;
  return kind < OPENHCOLL_NEIGHBOR_ALLGATHER && !(is_scan && OMPI_COMM_IS_INTER(comm));
}

/* Modules are enabled in rising priority, so the table holds what lies below us. */
static int enable(mca_coll_base_module_t* module, MPI_Comm comm) {
  ModuleState* state = &((openhcoll_module_t*)module)->state;
  const CollFunction* ours = our_functions();
  state->comm = comm;
  state->context_id = CONTEXT_ID(comm);
#pragma GCC unroll 32 /* the offsets become constants */
  for (int kind = 0; kind < OPENHCOLL_KIND_COUNT; ++kind) {
#pragma GCC unroll 4
    for (int form = 0; form < form_count; ++form) {
      const EntryOffsets* offsets = &entry_offsets[kind][form];
      const TableEntry below = read_entry(comm, offsets);
      if (below.function == NULL && !is_required(comm, kind)) continue;
      if (below.function == NULL) return fail_without_lower_modules(comm);
      *(CollFunction*)((char*)module + offsets->in_module) = ours[kind * form_count + form];
    }
  }
  /* Another thread's progress may get here for the thread that makes the communicator. */
  __atomic_store_n(&state->served, NULL, __ATOMIC_RELEASE);
  return OMPI_SUCCESS;
}

static void construct(openhcoll_module_t* module) {
  module->super.coll_module_enable = enable;
  module->state = (ModuleState){0};
}

static void destruct(openhcoll_module_t* module) {
  on_module_destroyed(&module->state);
  TableEntry* below = module->state.blocking_below;
  for (int kind = 0; below != NULL && kind < OPENHCOLL_KIND_COUNT; ++kind) {
    if (below[kind].module != NULL) release_object(below[kind].module);
  }
  free(below);
}

static OBJ_CLASS_INSTANCE(openhcoll_module_t, mca_coll_base_module_t, construct, destruct);

ModuleState* state_for_iallreduce(MPI_Comm comm) {
  if (ompi_comm_invalid(comm) || comm->c_coll == NULL) return NULL;
  mca_coll_base_module_t* module = comm->c_coll->coll_iallreduce_module;
  return module->coll_module_enable == enable ? &((openhcoll_module_t*)module)->state : NULL;
}

mca_coll_base_module_t* new_module(void) {
  return (mca_coll_base_module_t*)OBJ_NEW(openhcoll_module_t);
}
