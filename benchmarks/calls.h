/* The calls that the comparison times. They are plain MPI, and know nothing of the library. */
#ifndef OPENHCOLL_BENCHMARKS_CALLS_H
#define OPENHCOLL_BENCHMARKS_CALLS_H

#include <stdbool.h>

/* Each buffer holds `count` + 1 doubles for each rank, and for at least two. */
struct cell {
  int count;
  double* send;
  double* receive;
};

struct call {
  const char* name;
  void (*run)(const struct cell* cell, int root);
  enum { ONE_BLOCK, TWO_BLOCKS, BLOCK_PER_RANK } input;
  bool is_in_place;
  int result_stride; /* if not 0, the distance between the doubles of the result that are defined */
  bool leaves_rank_0_undefined;
};

/* Collective, once. */
void make_communicators(void);
/* Null for an unknown name. */
const struct call* call_named(const char* name);

/* Collective, around the runs of one cell. */
void begin_cell(const struct call* call, const struct cell* cell);
void end_cell(void);

#endif
