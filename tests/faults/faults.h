/* A library that makes OpenHcoll's calls into the system, hwloc and UCX fail, and nobody else's.
 * Link it or preload it. OPENHCOLL_TEST_FAULTS holds words, with commas between them:
 *
 *   NAME          every call of that function fails; `statvfs` reports a full file system
 *   call=N        the Nth call of any of the functions fails
 *   kill=N        the process gets SIGKILL at that call
 *   machine=N     the host name is "machineN"
 *   bbr=N         new sockets report BBR as their congestion control, or for 0 another
 *   kill_sender   a single copy stops halfway, and its sender gets SIGKILL */
#ifndef OPENHCOLL_TESTS_FAULTS_FAULTS_H
#define OPENHCOLL_TESTS_FAULTS_FAULTS_H

#ifdef __cplusplus
extern "C" {
#endif

#define FAULTS_VARIABLE "OPENHCOLL_TEST_FAULTS"

/* How many calls could have been made to fail so far. */
int faults_calls_seen(void);
/* The most bytes that anyone has sent with one sendmsg. */
long faults_longest_send(void);

#ifdef __cplusplus
}
#endif

#endif
