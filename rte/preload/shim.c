/* MPI_Init: lets the MPI start, then loads the adapter that fits it. */
#include "rte/preload/shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* mpi;
static const openhcoll_adapter* adapter;

static openhcoll_any_function find_in_mpi(const char* name) { return function_in(mpi, name); }

static const char* family_of_mpi(const char* path) {
  if (dlsym(mpi, "ompi_mpi_comm_world") != NULL) return "openmpi";
  /* The MPICH family keeps this version of its ABI: libmpi.so.12, or libmpich.so.12 on Debian. */
  const char* file = strrchr(path, '/');
  if (strstr(file != NULL ? file : path, ".so.12") != NULL) return "mpich";
  return NULL;
}

/* The adapters lie beside the shim. */
static int path_of_adapter(const char* family, char* path, size_t size) {
  Dl_info shim;
  if (family == NULL || !dladdr((void*)path_of_adapter, &shim)) return 0;
  const char* slash = strrchr(shim.dli_fname, '/');
  const int folder_length = slash != NULL ? (int)(slash + 1 - shim.dli_fname) : 0;
  snprintf(path, size, "%.*slibopenhcoll-pmpi-%s.so", folder_length, shim.dli_fname, family);
  return access(path, F_OK) == 0;
}

/* Without an adapter we cannot ask the MPI, so ask the launcher. */
static int is_first_rank(void) {
  const char* variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; ++i) {
    const char* rank = getenv(variables[i]);
    if (rank != NULL) return strcmp(rank, "0") == 0;
  }
  return 1;
}

/* Merely loading UCX takes these signals over, and gives the thread another signal stack. */
static void* load_keeping_signal_handlers(const char* path) {
  const int signals[] = {SIGHUP, SIGILL, SIGBUS, SIGFPE, SIGSEGV};
  enum { signal_count = sizeof signals / sizeof *signals };
  struct sigaction handlers[signal_count];
  stack_t stack;
  for (int i = 0; i < signal_count; ++i) sigaction(signals[i], NULL, &handlers[i]);
  sigaltstack(NULL, &stack);

  void* library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

  for (int i = 0; i < signal_count; ++i) sigaction(signals[i], &handlers[i], NULL);
  sigaltstack(&stack, NULL);
  return library;
}

static void attach(const char* veto) {
  const char* mpi_path = NULL;
  mpi = host_library(&mpi_path);
  if (mpi == NULL) return; /* a serial stand-in for MPI */

  char path[PATH_MAX];
  if (!path_of_adapter(family_of_mpi(mpi_path), path, sizeof path)) {
    if (!is_first_rank()) return;
    fprintf(stderr, "openhcoll: no adapter was built for %s; running without OpenHcoll\n",
            mpi_path);
    return;
  }
  void* library = load_keeping_signal_handlers(path);
  const openhcoll_any_function entry =
      library != NULL ? function_in(library, "openhcoll_adapter_attach") : NULL;
  if (entry == NULL) {
    /* Ranks that did load it are waiting for this one, so going on without it would hang. */
    fprintf(stderr, "openhcoll: cannot load the adapter: %s\n", dlerror());
    exit(EXIT_FAILURE);
  }
  static const openhcoll_shim shim = {find_in_mpi, redirect_entry_point};
  adapter = ((__typeof__(&openhcoll_adapter_attach))entry)(&shim, veto);
}

/* One of these may call another, by way of a profiler or within the MPI. The outermost attaches. */
static int init_depth;

static int after_init(int error, const char* veto) {
  if (--init_depth == 0 && error == 0) attach(veto);
  return error;
}

static int init(const char* name, const char* veto, int* argc, char*** argv) {
  ++init_depth;
  return after_init(((int (*)(int*, char***))next_definition(name))(argc, argv), veto);
}

static int init_thread(const char* name, const char* veto, int* argc, char*** argv, int required,
                       int* provided) {
  int (*next)(int*, char***, int, int*) = (__typeof__(next))next_definition(name);
  ++init_depth;
  return after_init(next(argc, argv, required, provided), veto);
}

EXPORTED int MPI_Init(int* argc, char*** argv) { return init("MPI_Init", NULL, argc, argv); }

EXPORTED int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return init_thread("MPI_Init_thread", NULL, argc, argv, required, provided);
}

/* Whoever calls these calls the collectives by their PMPI_ names too, so we would not see them. The
 * job's other programs may be hooked, though, and they are waiting to hear from this one. */
static const char bypassed[] =
    "MPI was started by its PMPI_ name, as Fortran bindings and profilers do";

EXPORTED int PMPI_Init(int* argc, char*** argv) { return init("PMPI_Init", bypassed, argc, argv); }

EXPORTED int PMPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return init_thread("PMPI_Init_thread", bypassed, argc, argv, required, provided);
}

const char* openhcoll_preload_adapter(void) { return adapter != NULL ? adapter->name : NULL; }

uint64_t openhcoll_preload_handled_calls(void) {
  return adapter != NULL ? adapter->handled_calls() : 0;
}

const char* openhcoll_preload_describe_job(void) {
  return adapter != NULL ? adapter->describe_job() : NULL;
}
