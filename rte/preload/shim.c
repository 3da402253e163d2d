/* MPI_Init: lets the MPI start, then loads the adapter that fits it. */
#include "rte/preload/shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rte/preload/loading.h"

static void* mpi;

static openhcoll_any_function find_in_mpi(const char* name) { return function_in(mpi, name); }

static const char* family_of_mpi(const char* path) {
  if (dlsym(mpi, "ompi_mpi_comm_world") != NULL) return "openmpi";
  /* The MPICH family keeps this version of its ABI: libmpi.so.12, or libmpich.so.12 on Debian. */
  const char* file = strrchr(path, '/');
  if (strstr(file != NULL ? file : path, ".so.12") != NULL) return "mpich";
  return NULL;
}

/* The adapters lie beside the shim. */
static bool path_of_adapter(const char* family, char* path, size_t size) {
  if (family == NULL) return false;
  char name[64];
  snprintf(name, sizeof name, "libopenhcoll-pmpi-%s.so", family);
  path_from_this_library(name, path, size);
  return access(path, F_OK) == 0;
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
  static const openhcoll_shim shim = {find_in_mpi, redirect_entry_point};
  ((__typeof__(&openhcoll_adapter_attach))load_adapter(path, "openhcoll_adapter_attach"))(&shim,
                                                                                          veto);
}

/* One of these may call another, by way of a profiler or within the MPI. The outermost attaches. */
static int init_depth;

static void before_init(void) {
  if (init_depth++ == 0) offer_component();
}

static int after_init(int error, const char* veto) {
  if (--init_depth != 0) return error;
  end_offer_of_component();
  if (error == 0 && !adapter_is_forced("ompi")) attach(veto);
  return error;
}

static int init(const char* name, const char* veto, int* argc, char*** argv) {
  before_init();
  return after_init(((int (*)(int*, char***))next_definition(name))(argc, argv), veto);
}

static int init_thread(const char* name, const char* veto, int* argc, char*** argv, int required,
                       int* provided) {
  int (*next)(int*, char***, int, int*) = (__typeof__(next))next_definition(name);
  before_init();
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

void openhcoll_shim_is_loaded(void) {}
