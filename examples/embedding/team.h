/* A very small parallel runtime, with no MPI: forked processes, each with a socket to rank 0. */
#ifndef TEAM_H
#define TEAM_H

#include <stddef.h>

enum { most_ranks = 64 };

struct team {
  int size;
  int rank;
  int socket[most_ranks]; /* socket[r] joins rank r and rank 0 */
};

/* Runs `work` in `size` new processes. Returns 0 if it returned 0 in all of them. */
int team_launch(int size, int (*work)(struct team*));

/* Slow, but enough for starting up. They return 0 for success. */
int team_bcast(struct team* team, void* data, size_t bytes);
int team_allgather(struct team* team, const void* mine, void* all, size_t bytes_each);

#endif
