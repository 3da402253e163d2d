/* A program with a profiler linked in, which wraps some functions and not others. */
#include <mpi.h>

static int seen;

int MPI_Init(int* argc, char*** argv) {
  ++seen;
  return PMPI_Init(argc, argv);
}

int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  ++seen;
  return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  int total = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Iallreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  /* As when C and Fortran ranks meet. */
  (rank == 0 ? MPI_Allreduce : PMPI_Allreduce)(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM,
                                               MPI_COMM_WORLD);
  MPI_Finalize();
  return seen == 2 && total == ranks * ranks ? 0 : 1;
}
