! Collectives through both Fortran modules. The argument "f08" makes mpi_f08 start and end MPI.
program sums
  use mpi, only: MPI_Init, MPI_Finalize
  use mpi_f08, only: init_f08 => MPI_Init, finalize_f08 => MPI_Finalize
  implicit none
  character(len=8) :: choice
  integer :: error

  call get_command_argument(1, choice)
  if (choice == "f08") call init_f08()
  if (choice /= "f08") call MPI_Init(error)
  call with_mpi()
  call with_mpi_f08()
  if (choice == "f08") call finalize_f08()
  if (choice /= "f08") call MPI_Finalize(error)
end program

subroutine with_mpi()
  use mpi
  implicit none
  integer :: rank, ranks, request, error
  integer, asynchronous :: total

  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  total = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  if (total /= ranks * (ranks + 1) / 2) error stop "mpi: wrong sum"
  total = rank
  call MPI_Ibcast(total, 1, MPI_INTEGER, 1, MPI_COMM_WORLD, request, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  if (total /= 1) error stop "mpi: wrong bcast"
end subroutine

subroutine with_mpi_f08()
  use mpi_f08
  implicit none
  integer :: rank, ranks
  double precision, asynchronous :: values(20000)
  type(MPI_Comm) :: comm
  type(MPI_Request) :: request

  call MPI_Comm_dup(MPI_COMM_WORLD, comm)
  call MPI_Comm_rank(comm, rank)
  call MPI_Comm_size(comm, ranks)
  values = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, values, size(values), MPI_DOUBLE_PRECISION, MPI_SUM, comm)
  if (any(nint(values) /= ranks * (ranks + 1) / 2)) error stop "mpi_f08: wrong sum"
  values = rank
  call MPI_Ibcast(values, size(values), MPI_DOUBLE_PRECISION, 1, comm, request)
  call MPI_Barrier(comm)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  if (any(nint(values) /= 1)) error stop "mpi_f08: wrong bcast"
  call MPI_Comm_free(comm)
end subroutine
