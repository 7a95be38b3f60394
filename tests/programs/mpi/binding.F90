! The same calls as `phases binding`, through each Fortran binding. With an argument, receives that end later.
program binding
#if defined(BINDING_f08)
  use mpi_f08
#elif defined(BINDING_mpi)
  use mpi
#endif
  implicit none
#if defined(BINDING_mpif)
  include 'mpif.h'
#endif
  integer :: rank, error, i, values(4), more(4)
#if defined(BINDING_f08)
  type(MPI_Request) :: requests(2)
#else
  integer :: requests(2)
#endif

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  values = 1
  if (command_argument_count() > 0) then
    call MPI_Irecv(more, 4, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(values, 2, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Finalize(error)
    stop
  end if
  do i = 1, 3
    call MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  if (rank == 0) call MPI_Send(values, 2, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(values, 4, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  if (any(values /= 8)) stop 1
end program
