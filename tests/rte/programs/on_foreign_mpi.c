#include "tests/rte/programs/foreign_mpi.h"

int main(int argc, char** argv) {
  struct foreign_comm world = {0, 0};
  MPI_Init(&argc, &argv);
  MPI_Barrier(&world);
  return world.barriers == 1 ? 0 : 1;
}
