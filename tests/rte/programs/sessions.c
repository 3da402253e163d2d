/* Sums over the communicators of sessions.
 *
 *   alone        no MPI_Init: over half of the job, then all of it, then a half again
 *   two          the same, and then over a second session while ranks end the first
 *   two_at_once  as `two`, but the second session is open from the start
 *   with_world   with MPI_Init, and MPI_Finalize while a sum is under way; one more argument
 *                leaves the world without threads
 *   world_later  as `alone`, and then over MPI_COMM_WORLD */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static int failures;

/* MPICH 4.0 aborts unless the first communicator has all processes. */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
enum { first_turn = 1 };
#else
enum { first_turn = 0 };
#endif

static MPI_Session open_session(void) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  return session;
}

/* Of every `step`-th process, this one among them. */
static MPI_Comm make_communicator(MPI_Session session, int step) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
  int size = 0;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
  MPI_Group_rank(all, &rank);
  MPI_Group_size(all, &size);
  int range[1][3] = {{rank % step, size - 1, step}};
  MPI_Group_range_incl(all, 1, range, &some);
  char tag[32];
  snprintf(tag, sizeof tag, "sums %d of %d", rank % step, step);
  MPI_Comm_create_from_group(some, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&some);
  MPI_Group_free(&all);
  return comm;
}

static void sum_and_free(MPI_Comm comm, int (*meanwhile)(void)) {
  int ranks = 0;
  int total = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_size(comm, &ranks);
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, comm);
  MPI_Iallreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, comm, &request);
  if (meanwhile != NULL) meanwhile();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  failures += total != ranks * ranks;
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "alone";
  const int with_world = strcmp(mode, "with_world") == 0;
  int provided = 0;
  const int threads = argc > 2 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
  if (with_world) MPI_Init_thread(NULL, NULL, threads, &provided);
  MPI_Session session = open_session();
  MPI_Session second = strcmp(mode, "two_at_once") == 0 ? open_session() : MPI_SESSION_NULL;
  if (with_world) {
    sum_and_free(make_communicator(session, 1), MPI_Finalize);
  } else {
    for (int turn = first_turn; turn < 3; ++turn)
      sum_and_free(make_communicator(session, 2 - turn % 2), NULL);
  }
  if (strcmp(mode, "world_later") == 0) {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Init(NULL, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    sum_and_free(copy, NULL);
    MPI_Finalize();
  }
  if (strcmp(mode, "two") == 0) second = open_session();
  if (second != MPI_SESSION_NULL) {
    MPI_Comm comm = make_communicator(second, 1);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) MPI_Session_finalize(&session);
    sum_and_free(comm, NULL);
    comm = make_communicator(second, 1);
    if (rank != 0) MPI_Session_finalize(&session);
    failures += session != MPI_SESSION_NULL;
    sum_and_free(comm, NULL);
    session = second;
  }
  MPI_Session_finalize(&session);
  return failures;
}
#else
int main(void) {
  fputs("This MPI has no Sessions.\n", stderr);
  return 1;
}
#endif
