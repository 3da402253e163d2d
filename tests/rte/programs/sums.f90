! Collectives through both Fortran modules. The argument "f08" makes mpi_f08 start and end MPI.
program sums
  implicit none
  character(len=8) :: choice

  call get_command_argument(1, choice)
  if (choice == "f08") then
    call with_mpi_f08(.true.)
  else
    call with_mpi(.true.)
  end if
end program

recursive subroutine with_mpi(outermost)
  use mpi
  implicit none
  logical, intent(in) :: outermost
  integer :: rank, ranks, request, error
  integer, asynchronous :: total

  if (outermost) call MPI_Init(error)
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
  if (outermost) then
    call with_mpi_f08(.false.)
    call MPI_Finalize(error)
  end if
end subroutine

recursive subroutine with_mpi_f08(outermost)
  use mpi_f08
  implicit none
  logical, intent(in) :: outermost
  integer :: rank, ranks
  double precision, asynchronous :: values(20000)
  type(MPI_Comm) :: comm
  type(MPI_Request) :: request

  if (outermost) call MPI_Init()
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
  if (outermost) then
    call with_mpi(.false.)
    call MPI_Finalize()
  end if
end subroutine
