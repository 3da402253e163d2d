/* The part of hcoll-info that runs under mpirun: it prints the job's hierarchy. */
#include <mpi.h>
#include <stdio.h>

#include "tools/common/running.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char* tree = running_hierarchy();
  if (rank == 0 && tree != NULL) fputs(tree, stdout);
  if (rank == 0 && tree == NULL) puts("OpenHcoll is off in this job, so it has no hierarchy.");
  MPI_Finalize();
  return 0;
}
