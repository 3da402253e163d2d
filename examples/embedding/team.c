#define _GNU_SOURCE
#include "team.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Blocking sockets move all of the bytes, since no signal is handled here. */
static int send_all(int socket, const void* data, size_t bytes) {
  return bytes == 0 || send(socket, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes ? 0 : -1;
}

static int receive_all(int socket, void* data, size_t bytes) {
  return bytes == 0 || recv(socket, data, bytes, MSG_WAITALL) == (ssize_t)bytes ? 0 : -1;
}

int team_bcast(struct team* team, void* data, size_t bytes) {
  if (team->rank != 0) return receive_all(team->socket[team->rank], data, bytes);
  for (int rank = 1; rank < team->size; ++rank) {
    if (send_all(team->socket[rank], data, bytes) != 0) return -1;
  }
  return 0;
}

int team_allgather(struct team* team, const void* mine, void* all, size_t bytes_each) {
  if (team->rank != 0) {
    if (send_all(team->socket[team->rank], mine, bytes_each) != 0) return -1;
  } else {
    memcpy(all, mine, bytes_each);
    for (int rank = 1; rank < team->size; ++rank) {
      char* block = (char*)all + rank * bytes_each;
      if (receive_all(team->socket[rank], block, bytes_each) != 0) return -1;
    }
  }
  return team_bcast(team, all, team->size * bytes_each);
}

static int failure(const char* call) {
  perror(call);
  return 1;
}

int team_launch(int size, int (*work)(struct team*)) {
  int ends[most_ranks][2];
  for (int rank = 0; rank < size; ++rank) {
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends[rank]) != 0) return failure("socketpair");
  }

  const pid_t launcher = getpid();
  for (int rank = 0; rank < size; ++rank) {
    const pid_t child = fork();
    if (child < 0) return failure("fork");
    if (child > 0) continue;

    /* The ranks end with the launcher, and that gives up as soon as one of them fails. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher) exit(1);
    struct team team = {.size = size, .rank = rank};
    for (int other = 0; other < size; ++other) team.socket[other] = ends[other][rank != 0];
    exit(work(&team));
  }

  for (int status = 0; wait(&status) > 0;) {
    if (status != 0) return 1;
  }
  return 0;
}
