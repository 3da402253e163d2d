/* Programs that go wrong, for the switches that say why. All work on a communicator named "solver",
 * whose ranks are the world's backwards.
 *
 *   stuck, stuck_wait, stuck_test   its rank 0 skips the third allreduce
 *   root, root_request, counts      its rank 1 passes something else
 *   late, late_requests             its rank 0 sleeps before a barrier
 *   late_message                    its rank 0 sleeps between a nonblocking barrier and a send
 *   abandon                         only its rank 0 starts a barrier, and never completes it
 *   abort, terminate                after a barrier, its rank 0 aborts or its last gets SIGTERM
 *   sums                            fails unless 4 ranks add as (0 + 1) + (2 + 3) */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Barrier_init MPIX_Barrier_init
#endif

enum { most_ranks = 8, ways_to_complete = 8 };

static MPI_Comm solver;
static int rank;

static void get_stuck(const char* how) {
  int sum = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  for (int i = 0; i < 2; ++i) MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, solver);
  if (rank == 0) {
    pause();
  } else if (strcmp(how, "stuck") == 0) {
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, solver);
  } else {
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, solver, &request);
    for (int done = strcmp(how, "stuck_wait") == 0; !done;) {
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void complete(MPI_Request* request, int way) {
  int index = 0;
  MPI_Status status;
  for (int done = 0; !done;) {
    done = way % 2; /* the waits */
    switch (way) {
      case 0: MPI_Test(request, &done, &status); break;
      case 1: MPI_Wait(request, &status); break;
      case 2: MPI_Testany(1, request, &index, &done, &status); break;
      case 3: MPI_Waitany(1, request, &index, &status); break;
      case 4: MPI_Testsome(1, request, &done, &index, &status); break;
      case 5: MPI_Waitsome(1, request, &done, &index, &status); break;
      case 6: MPI_Testall(1, request, &done, &status); break;
      default: MPI_Waitall(1, request, &status);
    }
  }
}

/* One persistent request is never started. */
static void be_late_for_requests(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Barrier_init(solver, MPI_INFO_NULL, &requests[1]);
  MPI_Barrier_init(solver, MPI_INFO_NULL, &requests[2]);
  for (int way = 0; way < ways_to_complete; ++way) {
    if (rank == 0) usleep(30000);
    MPI_Ibarrier(solver, &requests[0]);
    complete(&requests[0], way);
    if (rank == 0) usleep(30000);
    way % 2 == 0 ? MPI_Start(&requests[1]) : MPI_Startall(1, &requests[1]);
    /* The MPI_Testall of MPICH 4.0.2 fails on its own persistent collectives. */
    complete(&requests[1], way == 6 ? 0 : way);
    complete(&requests[1], 1);
  }
  MPI_Request_free(&requests[1]);
  MPI_Request_free(&requests[2]);
}

static void be_late_for_message(void) {
  for (int tests = 0; tests < 2; ++tests) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    MPI_Barrier(solver);
    MPI_Ibarrier(solver, &requests[0]);
    if (rank == 0) {
      complete(&requests[0], 1);
      sleep(2);
      MPI_Send(NULL, 0, MPI_BYTE, 1, 0, solver);
      continue;
    }
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, solver, &requests[1]);
    for (int done = !tests; !done;) MPI_Testall(2, requests, &done, statuses);
    MPI_Waitall(2, requests, statuses);
  }
}

/* The program asks for errors to be returned, and goes on. */
static int pass_other_counts(void) {
  int data[2 * most_ranks] = {0};
  int counts[most_ranks] = {1, 1, 1, 1, 1, 1, 1, 1};
  const int displacements[most_ranks] = {0, 2, 4, 6, 8, 10, 12, 14};
  int mine[2] = {0};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_set_errhandler(solver, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN); /* Open MPI 4's Wait uses this one */
  MPI_Igatherv(mine, rank == 1 ? 2 : 1, MPI_INT, data, counts, displacements, MPI_INT, 0, solver,
               &request);
  int error_class = MPI_SUCCESS;
  MPI_Error_class(MPI_Wait(&request, MPI_STATUS_IGNORE), &error_class);
  return error_class != MPI_ERR_ARG || MPI_Barrier(solver) != MPI_SUCCESS;
}

/* From the first call, also on a communicator that no wrapper saw being made. */
static int add_in_pairs(void) {
  const double addends[] = {1e16, 1, -1e16, 1};
  const double expected = (addends[0] + addends[1]) + (addends[2] + addends[3]);
  MPI_Comm unseen = MPI_COMM_NULL;
  PMPI_Comm_split(solver, 0, rank, &unseen);
  double sums[2] = {-1, -1};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(&addends[rank], &sums[0], 1, MPI_DOUBLE, MPI_SUM, unseen, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Allreduce(&addends[rank], &sums[1], 1, MPI_DOUBLE, MPI_SUM, solver);
  MPI_Comm_free(&unseen);
  return sums[0] != expected || sums[1] != expected;
}

static void end_early(const char* how) {
  int size = 0;
  MPI_Comm_size(solver, &size);
  MPI_Barrier(solver);
  if (strcmp(how, "abort") == 0 && rank == 0) MPI_Abort(solver, 3);
  if (strcmp(how, "terminate") == 0 && rank == size - 1) kill(getpid(), SIGTERM);
  MPI_Barrier(solver);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &solver);
  MPI_Comm_set_name(solver, "solver");
  MPI_Comm_rank(solver, &rank);

  const char* mishap = argc > 1 ? argv[1] : "";
  int failed = 0;
  if (strstr(mishap, "stuck") != NULL) {
    get_stuck(mishap);
  } else if (strcmp(mishap, "root") == 0) {
    MPI_Bcast(&failed, 1, MPI_INT, rank == 1, solver);
  } else if (strcmp(mishap, "root_request") == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&failed, 1, MPI_INT, rank == 1, solver, &request);
    complete(&request, 0);
  } else if (strcmp(mishap, "late_requests") == 0) {
    be_late_for_requests();
  } else if (strcmp(mishap, "late_message") == 0) {
    be_late_for_message();
  } else if (strcmp(mishap, "abandon") == 0) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Ibarrier(MPI_COMM_WORLD, &request);
  } else if (strcmp(mishap, "counts") == 0) {
    failed = pass_other_counts();
  } else if (strcmp(mishap, "late") == 0) {
    if (rank == 0) usleep(500000);
    MPI_Barrier(solver);
  } else if (strcmp(mishap, "abort") == 0 || strcmp(mishap, "terminate") == 0) {
    end_early(mishap);
  } else if (strcmp(mishap, "sums") == 0) {
    failed = add_in_pairs();
  } else {
    failed = fputs("no such mishap\n", stderr) >= 0;
  }
  MPI_Comm_free(&solver);
  MPI_Finalize();
  return failed;
}
