/* A program that uses Sessions and no MPI_Init. Opening a session is not collective, so the runtime
 * starts when the program first makes a communicator of all processes. It has a session of its own,
 * and ends with the program's last.
 */
#include <sched.h>
#include <stdatomic.h>

#include "rte/preload/shim.h"
#include "rte/start/mpi_abi.h"

static Mpi host = {.find = openhcoll_shim_host_function};

static atomic_int process_count; /* 0 unless a session came before MPI_Init */
static atomic_int open_sessions;
static atomic_bool runtime_has_session;
static Word runtimes_session;
static atomic_int constructors; /* that threads are inside */
static atomic_int starts;       /* that threads are voting on */

/* 0 if the MPI cannot tell. */
static Word group_of_all(const Mpi* mpi, Word session_address) {
  Word group = 0;
  const int error = CALL_MPI(mpi, "PMPI_Group_from_session_pset", handle_at(mpi, session_address),
                             (Word) "mpi://WORLD", (Word)&group);
  return error == 0 ? group : 0;
}

static void count_processes(Word session_address) {
  Mpi own = host;
  Word group = recognise_abi(&own) ? group_of_all(&own, session_address) : 0;
  if (group == 0) return;
  int count = 0;
  CALL_MPI(&own, "PMPI_Group_size", group, (Word)&count);
  CALL_MPI(&own, "PMPI_Group_free", (Word)&group);
  process_count = count;
}

static int on_session_init(Word info, Word handler, Word session) {
  const int error = CALL_MPI(&host, "PMPI_Session_init", info, handler, session);
  if (error != 0) return error;
  if (process_count == 0 && may_start()) count_processes(session);
  if (process_count != 0) ++open_sessions;
  return 0;
}

/* Stopping the runtime waits for all ranks, as only the end of a process's last session may. */
static int after_session_has_ended(void) {
  if (--open_sessions != 0 || !atomic_exchange(&runtime_has_session, false)) return 0;
  detach_adapter();
  return CALL_MPI(&host, "PMPI_Session_finalize", (Word)&runtimes_session);
}

static int on_session_finalize(Word session) {
  const int error = CALL_MPI(&host, "PMPI_Session_finalize", session);
  return error != 0 || process_count == 0 ? error : after_session_has_ended();
}

static int on_finalize(void) {
  const int error = CALL_MPI(&host, "PMPI_Finalize", 0);
  return error != 0 ? error : after_session_has_ended();
}

void count_world_as_session(void) {
  if (!runtime_has_session) return;
  ++open_sessions;
  openhcoll_shim_redirect("MPI_Finalize", on_finalize);
}

/* Collective. The runtime's communicators must not belong to a session that the program may end. */
static void start_in_own_session(Word first_comm_address) {
  Mpi own = host;
  recognise_abi(&own);
  CALL_MPI(&own, "PMPI_Session_init", own.null_info, own.errors_are_fatal, (Word)&runtimes_session);
  Word group = group_of_all(&own, (Word)&runtimes_session);
  Word world = 0;
  CALL_MPI(&own, "PMPI_Comm_create_from_group", group, (Word) "org.openhcoll.world", own.null_info,
           own.errors_are_fatal, (Word)&world);
  CALL_MPI(&own, "PMPI_Group_free", (Word)&group);
  runtime_has_session = attach_adapter((Word)&world, first_comm_address);
  if (runtime_has_session) return;
  CALL_MPI(&own, "PMPI_Comm_free", (Word)&world);
  CALL_MPI(&own, "PMPI_Session_finalize", (Word)&runtimes_session);
}

/* A communicator that another thread is making meanwhile would be ours on some ranks only. So no
 * other constructor may be under way anywhere, and a new one waits for the outcome. */
static void try_to_start(Word comm) {
  ++starts;
  const char* obstacle = constructors == 1
                             ? NULL
                             : "two threads make the first communicators of their sessions at once";
  if (all_ranks_agree(comm, obstacle)) start_in_own_session(comm);
  --starts;
}

static int on_create_from_group(Word group, Word tag, Word info, Word handler, Word comm) {
  for (++constructors; starts != 0; ++constructors) {
    --constructors;
    sched_yield();
  }
  const bool is_too_late = !may_start();
  void* constructor = target_of_entry_point("MPI_Comm_create_from_group");
  if (constructor == on_create_from_group) constructor = host.find("PMPI_Comm_create_from_group");
  const int error = call_with_words(constructor, (const Word[12]){group, tag, info, handler, comm});
  int size = -1;
  if (error == 0 && !is_too_late) CALL_MPI(&host, "PMPI_Group_size", group, (Word)&size);
  if (size == process_count && size > 0) try_to_start(comm);
  --constructors;
  return error;
}

void watch_sessions(void* mpi) {
  host.library = mpi;
  openhcoll_shim_redirect("MPI_Session_init", on_session_init);
  openhcoll_shim_redirect("MPI_Session_finalize", on_session_finalize);
  openhcoll_shim_redirect("MPI_Comm_create_from_group", on_create_from_group);
}
