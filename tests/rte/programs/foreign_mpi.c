/* An MPI of one process whose handles are like nobody else's. Whatever it does not define may come
 * from a real MPI that it is linked with, which has not been started and so ends the process. */
#include "tests/rte/programs/foreign_mpi.h"

int PMPI_Init(int* argc, char*** argv) {
  (void)argc, (void)argv;
  return 0;
}

int PMPI_Comm_rank(const struct foreign_comm* comm, int* rank) {
  *rank = comm->rank;
  return 0;
}

int PMPI_Barrier(struct foreign_comm* comm) {
  ++comm->barriers;
  return 0;
}

static char info, null_info;

int PMPI_Info_create(void** handle) {
  *handle = &info;
  return 0;
}

int PMPI_Info_free(void** handle) {
  *handle = &null_info;
  return 0;
}

int MPI_Init(int* argc, char*** argv) __attribute__((alias("PMPI_Init")));
int MPI_Barrier(struct foreign_comm* comm) __attribute__((alias("PMPI_Barrier")));
