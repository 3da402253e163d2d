! Makes the same collective calls through each of MPI's Fortran bindings: "header" (mpif.h), "mpi"
! and "f08". The argument names the one that starts and ends MPI. In each round, neighbouring ranks
! use different ones.
program bindings
  use mpi, only: MPI_COMM_WORLD, MPI_Comm_rank
  use through_header, only: start_header => start, run_header => run, finish_header => finish
  use through_mpi, only: start_mpi => start, run_mpi => run, finish_mpi => finish
  use through_f08, only: start_f08 => start, run_f08 => run, finish_f08 => finish
  implicit none
  character(len=8) :: choice
  integer :: rank, round, error

  call get_command_argument(1, choice)
  if (choice == "header") call start_header()
  if (choice == "mpi") call start_mpi()
  if (choice == "f08") call start_f08()

  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do round = 0, 2
    if (mod(rank + round, 3) == 0) call run_header()
    if (mod(rank + round, 3) == 1) call run_mpi()
    if (mod(rank + round, 3) == 2) call run_f08()
  end do
  call array_sections(rank)
  call wait_in_another_binding(rank)

  if (choice == "header") call finish_header()
  if (choice == "mpi") call finish_mpi()
  if (choice == "f08") call finish_f08()
end program

! MPICH describes a section by a datatype that it frees at once; Open MPI has it copied.
subroutine array_sections(rank)
  use mpi_f08
  implicit none
  integer, intent(in) :: rank
  integer, asynchronous :: grid(6, 4)
  integer :: expected(6, 4), i
  type(MPI_Request) :: request

  grid = reshape([(100 * rank + i, i = 1, 24)], shape(grid))
  expected = grid
  expected(2:4:2, 2:4) = grid(2:4:2, 2:4) - 100 * rank
  call MPI_Bcast(grid(2:4:2, 2:4), 6, MPI_INTEGER, 0, MPI_COMM_WORLD)
  if (any(grid /= expected)) error stop "wrong bcast of a section"

#ifdef WITH_NONBLOCKING_SECTIONS
  expected(1, :) = grid(1, :) - 100 * rank + 100
  call MPI_Ibcast(grid(1, :), 4, MPI_INTEGER, 1, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  if (any(grid /= expected)) error stop "wrong ibcast of a section"
#endif
end subroutine

subroutine wait_in_another_binding(rank)
  use mpi, only: MPI_Wait, MPI_STATUS_IGNORE, MPI_REQUEST_NULL
  use mpi_f08, only: MPI_Iscan, MPI_Request, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD
  implicit none
  integer, intent(in) :: rank
  integer, volatile :: one, so_far
  integer :: error
  type(MPI_Request) :: request

  one = 1
  call MPI_Iscan(one, so_far, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
  call MPI_Wait(request%MPI_VAL, MPI_STATUS_IGNORE, error)
  if (so_far /= rank + 1 .or. request%MPI_VAL /= MPI_REQUEST_NULL) error stop "wrong iscan"
end subroutine
