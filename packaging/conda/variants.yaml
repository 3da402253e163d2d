# An environment has one MPI, so there is a package for each.
mpi:
  - mpich
  - openmpi
