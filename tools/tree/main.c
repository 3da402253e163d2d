/* The part of hcoll-info that runs under mpirun: it prints the job's hierarchy. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* (*describe_job)(void) = dlsym(RTLD_DEFAULT, "openhcoll_preload_describe_job");
  const char* tree = describe_job != NULL ? describe_job() : NULL;
  if (rank == 0 && tree != NULL) fputs(tree, stdout);
  if (rank == 0 && tree == NULL) puts("OpenHcoll is off in this job, so it has no hierarchy.");
  MPI_Finalize();
  return 0;
}
