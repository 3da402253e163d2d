! The calls of bindings.f90. It is compiled once for each binding, with THROUGH as the module's name.
#ifdef BINDING_f08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module THROUGH
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
#if defined(BINDING_f08)
  use mpi_f08
#elif defined(BINDING_mpi)
  use mpi
#endif
  implicit none
#ifdef BINDING_header
  include "mpif.h"
#endif
  private
  public :: start, run, finish
  integer :: rank, ranks, error

contains

  subroutine start()
    integer :: provided
#ifdef BINDING_mpi
    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, error)
#else
    call MPI_Init(error)
#endif
  end subroutine

  subroutine finish()
    call MPI_Finalize(error)
  end subroutine

  subroutine run()
    HANDLE(MPI_Comm) :: reversed

    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
    call MPI_Comm_rank(reversed, rank, error)
    call MPI_Comm_size(reversed, ranks, error)
    call nonblocking(reversed)  ! first, so that it is declined if the split went unseen
    call in_place(reversed)
    call fortran_types(reversed)
    call user_op(reversed)
#ifdef WITH_PERSISTENT
    call persistent(reversed)
#endif
    call MPI_Comm_free(reversed, error)
  end subroutine

  subroutine nonblocking(comm)
    HANDLE(MPI_Comm), intent(in) :: comm
    HANDLE(MPI_Request) :: requests(3)
    HANDLE(MPI_Datatype), volatile :: types(ranks)
    integer, volatile :: total, sent(ranks), received(ranks), ones(ranks), places(ranks)
    character(len=5), volatile :: word
    integer :: i

    total = rank + 1
    word = merge("hello", "?????", rank == 1)
    sent = [(10 * rank + i, i = 0, ranks - 1)]
    places = [(4 * i, i = 0, ranks - 1)]
    ones = 1
    types = MPI_INTEGER4
    call MPI_Iallreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, comm, requests(1), error)
    call MPI_Ibcast(word, 5, MPI_CHARACTER, 1, comm, requests(2), error)
    call MPI_Ialltoallw(sent, ones, places, types, received, ones, places, types, comm, &
                        requests(3), error)
    call MPI_Barrier(comm, error)
    call MPI_Wait(requests(2), MPI_STATUS_IGNORE, error)
    if (word /= "hello") error stop "wrong ibcast"
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, error)
    if (total /= ranks * (ranks + 1) / 2) error stop "wrong iallreduce"
    if (any(received /= [(10 * i + rank, i = 0, ranks - 1)])) error stop "wrong ialltoallw"
  end subroutine

  subroutine in_place(comm)
    HANDLE(MPI_Comm), intent(in) :: comm
    double precision :: values(5000)
    integer :: table(ranks), i

    values = [(rank + i, i = 1, size(values))]
    call MPI_Allreduce(MPI_IN_PLACE, values, size(values), MPI_DOUBLE_PRECISION, MPI_SUM, comm, &
                       error)
    if (any(nint(values) /= [(ranks * (ranks - 1) / 2 + ranks * i, i = 1, size(values))])) then
      error stop "wrong allreduce in place"
    end if
    table = rank
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, table, 1, MPI_INTEGER, comm, error)
    if (any(table /= [(i, i = 0, ranks - 1)])) error stop "wrong allgather in place"
  end subroutine

  subroutine fortran_types(comm)
    HANDLE(MPI_Comm), intent(in) :: comm
    logical :: mine(3), every(3), some(3)
    complex(kind(1d0)) :: factor, power
    real :: pair(2), largest(2)
    integer :: i

    mine = [.true., rank == 0, .false.]
    call MPI_Allreduce(mine, every, 3, MPI_LOGICAL, MPI_LAND, comm, error)
    call MPI_Allreduce(mine, some, 3, MPI_LOGICAL, MPI_LOR, comm, error)
    if (any(every .neqv. [.true., .false., .false.])) error stop "wrong logical and"
    if (any(some .neqv. [.true., .true., .false.])) error stop "wrong logical or"
    factor = cmplx(1, rank + 1)
    call MPI_Allreduce(factor, power, 1, MPI_DOUBLE_COMPLEX, MPI_PROD, comm, error)
    if (power /= product([(cmplx(1, i), i = 1, ranks)])) error stop "wrong complex product"
    pair = [merge(7, 1, rank == 1), rank]
    call MPI_Allreduce(pair, largest, 1, MPI_2REAL, MPI_MAXLOC, comm, error)
    if (any(nint(largest) /= [7, 1])) error stop "wrong maxloc"
  end subroutine

  ! Joins decimal numbers, so the order of the operands shows.
#ifdef BINDING_f08
  subroutine join(left_address, right_address, length, datatype)
    type(c_ptr), value :: left_address, right_address
    integer :: length
    type(MPI_Datatype) :: datatype
    integer, pointer :: left(:), right(:)

    call c_f_pointer(left_address, left, [length])
    call c_f_pointer(right_address, right, [length])
#else
  subroutine join(left, right, length, datatype)
    integer :: length, datatype, left(length), right(length)

#endif
    if (datatype /= MPI_INTEGER) error stop "the op was not given Fortran's handle"
    right = left * 10**(1 + int(log10(real(right)))) + right
  end subroutine

  subroutine user_op(comm)
    HANDLE(MPI_Comm), intent(in) :: comm
    HANDLE(MPI_Op) :: op
    integer :: digit, number, i

    digit = rank + 1
    call MPI_Op_create(join, .false., op, error)
    call MPI_Reduce(digit, number, 1, MPI_INTEGER, op, 0, comm, error)
    call MPI_Op_free(op, error)
    if (rank /= 0) return
    if (number /= sum([(i * 10**(ranks - i), i = 1, ranks)])) error stop "wrong user op"
  end subroutine

#ifdef WITH_PERSISTENT
  subroutine persistent(comm)
    HANDLE(MPI_Comm), intent(in) :: comm
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Datatype), volatile :: types(ranks)
    integer, volatile :: sent(ranks), received(ranks), ones(ranks), places(ranks)
    integer :: round, i

    places = [(4 * i, i = 0, ranks - 1)]
    ones = 1
    types = MPI_INTEGER4
    call MPI_Alltoallw_init(sent, ones, places, types, received, ones, places, types, comm, &
                            MPI_INFO_NULL, request, error)
    do round = 1, 2
      sent = round * rank
      call MPI_Start(request, error)
      call MPI_Wait(request, MPI_STATUS_IGNORE, error)
      if (any(received /= [(round * i, i = 0, ranks - 1)])) error stop "wrong persistent alltoallw"
    end do
    call MPI_Request_free(request, error)
  end subroutine
#endif

end module
