/* A PMPI library that finds the MPI's function before the shim has interposed it. The loader runs
 * its constructor before that of a library that is preloaded ahead of it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

static __typeof__(&MPI_Comm_dup) next_dup;

__attribute__((constructor)) static void on_load(void) {
  next_dup = dlsym(RTLD_NEXT, "PMPI_Comm_dup");
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  puts("the tool saw a duplicate");
  return next_dup(comm, newcomm);
}
