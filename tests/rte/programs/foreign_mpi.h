#ifndef OPENHCOLL_TESTS_RTE_PROGRAMS_FOREIGN_MPI_H
#define OPENHCOLL_TESTS_RTE_PROGRAMS_FOREIGN_MPI_H

struct foreign_comm {
  int rank;
  int barriers;
};

int MPI_Init(int* argc, char*** argv);
int MPI_Barrier(struct foreign_comm* comm);

#endif
