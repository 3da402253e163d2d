/* Gives the runtime in team.h a fast sum through OpenHcoll's C API, and computes pi with it.
 *
 *   cc pi.c team.c $(pkg-config --cflags --libs openhcoll) -o pi
 *   HCOLL_STATS=1 ./pi 4 */
#include <openhcoll/openhcoll.h>
#include <stdio.h>
#include <stdlib.h>

#include "team.h"

/* The three callbacks that every host has. This one's only group is the whole team. */
static int allgather(void* team, void* group, const void* mine, void* all, size_t bytes_each) {
  (void)group;
  return team_allgather(team, mine, all, bytes_each);
}

static int bcast(void* team, void* group, void* data, size_t bytes) {
  (void)group;
  return team_bcast(team, data, bytes);
}

static int members(void* team, void* group, int* world_ranks) {
  (void)group;
  for (int rank = 0; rank < ((struct team*)team)->size; ++rank) world_ranks[rank] = rank;
  return 0;
}

/* False if OpenHcoll declined. It does so on all ranks or on none. */
static int accepted(openhcoll_status status) {
  if (status >= 0) return status == OPENHCOLL_OK;
  fprintf(stderr, "pi: OpenHcoll answered %d: %s\n", status, openhcoll_last_error());
  exit(1);
}

/* Null if the job has OpenHcoll switched off. */
static openhcoll_runtime* start_openhcoll(struct team* team) {
  const openhcoll_host host = {.struct_size = sizeof host,
                               .name = "team",
                               .state = team,
                               .world_size = team->size,
                               .world_rank = team->rank,
                               .on_by_default = 1,
                               .allgather = allgather,
                               .bcast = bcast,
                               .members = members};
  openhcoll_runtime* runtime = NULL;
  return accepted(openhcoll_init(&host, &runtime)) ? runtime : NULL;
}

static double sum_over(struct team* team, openhcoll_runtime* runtime, double mine) {
  static const openhcoll_datatype doubles = {.struct_size = sizeof doubles,
                                             .size = sizeof(double),
                                             .extent = sizeof(double),
                                             .data_extent = sizeof(double),
                                             .dense = 1,
                                             .element = OPENHCOLL_DOUBLE};
  double total = 0;
  const openhcoll_collective sum = {.struct_size = sizeof sum,
                                    .kind = OPENHCOLL_ALLREDUCE,
                                    .op = OPENHCOLL_SUM,
                                    .send = {.address = &mine},
                                    .receive = {.address = &total, .count = 1, .type = &doubles}};
  if (runtime != NULL && accepted(openhcoll_run(openhcoll_world(runtime), &sum))) return total;

  /* A host keeps a way of its own for the calls that are declined. */
  double parts[most_ranks];
  if (team_allgather(team, &mine, parts, sizeof mine) != 0) exit(1);
  for (int rank = 0; rank < team->size; ++rank) total += parts[rank];
  return total;
}

/* Integrates 4 / (1 + x^2) from 0 to 1, in ever finer strips. */
static int compute_pi(struct team* team) {
  openhcoll_runtime* runtime = start_openhcoll(team);
  for (int strips = 10; strips <= 100000; strips *= 10) {
    double area = 0;
    for (int strip = team->rank; strip < strips; strip += team->size) {
      const double x = (strip + 0.5) / strips;
      area += 4 / (1 + x * x) / strips;
    }
    const double pi = sum_over(team, runtime, area);
    if (team->rank == 0) printf("%6d strips: %.10f\n", strips, pi);
  }
  if (runtime != NULL) openhcoll_finalize(runtime);
  return 0;
}

int main(int argc, char** argv) {
  char* rest = NULL;
  const long size = argc == 2 ? strtol(argv[1], &rest, 10) : 0;
  if (size < 1 || size > most_ranks || *rest != '\0') {
    fprintf(stderr, "Usage: pi PROCESSES (from 1 to %d)\n", most_ranks);
    return 2;
  }
  return team_launch((int)size, compute_pi);
}
