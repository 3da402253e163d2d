/* MPI_Init: lets the MPI start, and then the adapter that fits it. */
#include "rte/preload/shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>

#include "rte/start/handshake.h"
#include "rte/start/mpi_abi.h"
#include "rte/start/pmix.h"
#include "rte/start/process.h"

static void* mpi;
static const char* mpi_path = "this program";
static enum { untouched, installed, forbidden } entry_points;
static enum { before_init, in_init, after_init } phase;
static bool is_interposed_since_load;
static const openhcoll_adapter* adapter;
static atomic_bool has_agreed; /* to start, which is tried only once */

bool openhcoll_shim_sees_every_call(const char* name) {
  return is_interposed_since_load && both_names_lead_to_entry_point(name);
}

void* openhcoll_shim_host_function(const char* name) {
  void* function = function_behind_entry_point(name);
  return function != NULL || mpi == NULL ? function : dlsym(mpi, name);
}

static int mpi_is(const char* name) {
  void* library = *name != '\0' ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (library != NULL) dlclose(library);
  return library == mpi;
}

static const openhcoll_shim shim = {openhcoll_shim_host_function, openhcoll_shim_redirect, mpi_is};

static const char* load(void) {
  dlopen(mpi_path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL); /* for the adapter's references */
  const char* failure = NULL;
  adapter = load_best_adapter(&shim, &failure);
  if (adapter != NULL) return adapter->load_core();
  if (failure != NULL) return failure;
  static char no_fit[PATH_MAX];
  snprintf(no_fit, sizeof no_fit,
           "no adapter fits %s (to build one, name that MPI's mpicc in OPENHCOLL_MPI_WRAPPERS)",
           mpi_path);
  return no_fit;
}

static void unload(void) {
  if (adapter != NULL) adapter->unload_core();
}

bool may_start(void) { return phase == before_init && !has_agreed; }

bool all_ranks_agree(Word comm_address, const char* obstacle) {
  const StartConditions conditions = {
      .defers_to_other_adapter = !adapter_is_allowed("pmpi"),
      .disabled_reason = entry_points == forbidden
                             ? "the system forbids changing the MPI's symbol table"
                             : obstacle,
      .load = load,
      .unload = unload};
  const bool agree = handshake(mpi, openhcoll_shim_host_function, comm_address, conditions);
  if (agree) has_agreed = true;
  dlerror(); /* it is not the program's error */
  return agree;
}

bool attach_adapter(Word world_address, Word first_comm_address) {
  const int has_started =
      adapter->attach(&shim, (const void*)world_address, (const void*)first_comm_address);
  dlerror();
  return has_started != 0;
}

void detach_adapter(void) { adapter->detach(); }

static int init_through(void* function, const Word* arguments) {
  if (phase == before_init) {
    phase = in_init;
    add_component_path(mpi, mpi_path);
  }
  return call_with_words(function, arguments);
}

/* MPI_Init may pass through the shim several times: before and after each tool, and from inside the
 * MPI. We start on the return from the outermost call into the MPI, which is below every tool. */
static int calls_within_mpi;
static int on_return_from_init(int error) {
  if (calls_within_mpi != 0 || phase == after_init) return error;
  phase = after_init;
  release_opal_utilities();
  if (error == 0) count_world_as_session();
  /* The MPI may be a serial stand-in. */
  if (error == 0 && mpi != NULL && !has_agreed && !component_has_process() &&
      all_ranks_agree(0, NULL))
    attach_adapter(0, 0);
  return error;
}

static int init_in_mpi(const char* name, const Word* arguments) {
  ++calls_within_mpi;
  const int error = init_through(function_behind_entry_point(name), arguments);
  --calls_within_mpi;
  return on_return_from_init(error);
}

static int on_init(Word argc, Word argv) {
  return init_in_mpi("MPI_Init", (const Word[12]){argc, argv});
}

static int on_init_thread(Word argc, Word argv, Word required, Word provided) {
  return init_in_mpi("MPI_Init_thread", (const Word[12]){argc, argv, required, provided});
}

static void take_mpi_at(const void* symbol) {
  if (mpi == NULL) mpi = library_of(symbol, &mpi_path);
  if (mpi == NULL || entry_points != untouched || enable_is_off()) return;
  entry_points = install_entry_points(mpi) ? installed : forbidden;
  openhcoll_shim_redirect("MPI_Init", on_init);
  openhcoll_shim_redirect("MPI_Init_thread", on_init_thread);
  watch_sessions(mpi);
}

/* A linked MPI is interposed at load time, before the program can store any function's address. */
__attribute__((constructor)) static void on_load(void) {
  leave_environment_of_hydra_proxy();
  take_mpi_at(dlsym(RTLD_NEXT, "PMPI_Comm_rank"));
  is_interposed_since_load = entry_points == installed;
  dlerror();
}

/* An MPI that is loaded later, as by Python, is interposed at its MPI_Init. */
static int init_from_program(const char* name, const Word* arguments) {
  if (mpi == NULL || entry_points == untouched) take_mpi_at(next_definition("PMPI_Comm_rank"));
  void* next = next_definition(name);
  if (next != NULL) return on_return_from_init(init_through(next, arguments));
  fprintf(stderr, "openhcoll: the program called %s, which no loaded library defines\n", name);
  return -1;
}

#define INIT(name)                                                                     \
  EXPORTED int name(Word argc, Word argv, Word required, Word provided) {              \
    return init_from_program(#name, (const Word[12]){argc, argv, required, provided}); \
  }
INIT(MPI_Init)
INIT(MPI_Init_thread)
INIT(PMPI_Init)
INIT(PMPI_Init_thread)

/* Open MPI 4 loads PMIx in the middle of MPI_Init, and exchanges the ranks' data soon after. */
/* NOLINTNEXTLINE(readability-identifier-naming): PMIx's name */
EXPORTED int PMIx_Init(void* process, void* info, size_t info_count) {
  int (*next)(void*, void*, size_t) = next_definition("PMIx_Init");
  const int error = next != NULL ? next(process, info, info_count) : -1;
  const char* path = NULL;
  if (error == 0 && mpi != NULL && phase != after_init)
    announce_through_pmix(library_of(next, &path), entry_points == installed);
  return error;
}

/* AddressSanitizer refuses to run behind a preloaded library, which could hide its interceptors.
 * The shim hides none. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the sanitizer's */
EXPORTED const char* __asan_default_options(void) { return "verify_asan_link_order=0"; }
