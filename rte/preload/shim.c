/* MPI_Init: lets the MPI start, then loads the adapter that fits it. */
#include "rte/preload/shim.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>

#include "rte/preload/loading.h"

static void* mpi;

static openhcoll_any_function find_in_mpi(const char* name) { return function_in(mpi, name); }

static int mpi_is(const char* name) {
  void* library = *name != '\0' ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (library != NULL) dlclose(library);
  return library == mpi;
}

static void attach(void) {
  const char* mpi_path = NULL;
  mpi = host_library(&mpi_path);
  if (mpi == NULL) return; /* a serial stand-in for MPI */

  static const openhcoll_shim shim = {find_in_mpi, redirect_entry_point, mpi_is};
  void* adapter = load_best_adapter(&shim);
  if (adapter != NULL) {
    ((__typeof__(&openhcoll_adapter_attach))function_in(adapter, "openhcoll_adapter_attach"))(
        &shim);
  } else if (is_first_rank()) {
    fprintf(stderr,
            "openhcoll: no adapter fits %s; running without OpenHcoll (to build one, name that "
            "MPI's mpicc in OPENHCOLL_MPI_WRAPPERS)\n",
            mpi_path);
  }
}

/* Set by MPI_Init, or once we have said that it is missing. */
static atomic_bool init_is_accounted_for;

void note_first_call(void) {
  if (atomic_exchange(&init_is_accounted_for, true) || !is_first_rank()) return;
  fputs(
      "openhcoll: MPI is used without MPI_Init, as Sessions allow; until that is called, the "
      "program runs without OpenHcoll\n",
      stderr);
}

/* One of these may call another, by way of a profiler or within the MPI. The outermost attaches. */
static int init_depth;

static void before_init(void) {
  init_is_accounted_for = true;
  if (init_depth++ == 0) offer_component();
}

static int after_init(int error) {
  if (--init_depth != 0) return error;
  end_offer_of_component();
  if (error == 0 && !adapter_is_forced("ompi")) attach();
  return error;
}

static int init(const char* name, int* argc, char*** argv) {
  before_init();
  return after_init(((int (*)(int*, char***))next_definition(name))(argc, argv));
}

static int init_thread(const char* name, int* argc, char*** argv, int required, int* provided) {
  int (*next)(int*, char***, int, int*) = (__typeof__(next))next_definition(name);
  before_init();
  return after_init(next(argc, argv, required, provided));
}

EXPORTED int MPI_Init(int* argc, char*** argv) { return init("MPI_Init", argc, argv); }

EXPORTED int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return init_thread("MPI_Init_thread", argc, argv, required, provided);
}

/* Fortran bindings and profilers come in by these. */
EXPORTED int PMPI_Init(int* argc, char*** argv) { return init("PMPI_Init", argc, argv); }

EXPORTED int PMPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return init_thread("PMPI_Init_thread", argc, argv, required, provided);
}

void openhcoll_shim_overtake(const char* name, openhcoll_any_function hosts,
                             openhcoll_any_function ours) {
  if (next_definition(name) == hosts) redirect_entry_point(name, ours);
}

void openhcoll_shim_is_loaded(void) {}
