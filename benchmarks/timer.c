/* Usage: timer single|multiple FOLDER
 *
 * Times one cell at a time for compare.py. Each rank reads lines of "CALL BYTES" from the pipe
 * FOLDER/in.RANK, and sleeps between them. Rank 0 answers on FOLDER/out with the microseconds of a
 * call, and a checksum of what all ranks received. */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"

enum { MOST_BATCHES = 4096, MOST_DOUBLES_BACK_TO_BACK = 512 };
static const double seconds_per_turn = 0.004;

static int rank, ranks;

static double* input_of(const struct call* call, const struct cell* cell) {
  return call->is_in_place ? cell->receive : cell->send;
}

static void write_input(const struct call* call, const struct cell* cell, int salt) {
  const long blocks = call->input == BLOCK_PER_RANK ? ranks : 1 + (call->input == TWO_BLOCKS);
  double* input = input_of(call, cell);
  for (long i = 0; i < cell->count * blocks; ++i) input[i] = (double)(3 * rank + i % 1000 + salt);
}

static double time_short_calls(const struct call* call, const struct cell* cell) {
  const int calls = ranks > 2 ? 16 : 64;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int i = 0; i < calls; ++i) {
    input_of(call, cell)[0] = i;
    call->run(cell, i % ranks);
  }
  return (MPI_Wtime() - start) / calls;
}

/* Each has new input, so that no library is timed on lines that its peer has cached already. */
static double time_long_calls(const struct call* call, const struct cell* cell, int batch) {
  double seconds = 0;
  for (int i = 0; i < 2; ++i) {
    write_input(call, cell, i);
    MPI_Barrier(MPI_COMM_WORLD);
    seconds -= MPI_Wtime();
    call->run(cell, (batch + i * (ranks / 2)) % ranks);
    seconds += MPI_Wtime();
  }
  return seconds / 2;
}

static int by_value(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) -
         (*(const double*)left < *(const double*)right);
}

/* The median over the batches of the slowest rank's time. */
static double seconds_per_call(const struct call* call, const struct cell* cell) {
  static double times[MOST_BATCHES];
  write_input(call, cell, 0);
  call->run(cell, 0);
  call->run(cell, ranks - 1);
  const double start = MPI_Wtime();
  int batches = 0;
  for (double spent = 0; batches < 2 || (spent < seconds_per_turn && batches < MOST_BATCHES);) {
    double figures[] = {cell->count <= MOST_DOUBLES_BACK_TO_BACK
                            ? time_short_calls(call, cell)
                            : time_long_calls(call, cell, batches),
                        0};
    figures[1] = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, figures, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    times[batches++] = figures[0];
    spent = figures[1];
  }
  qsort(times, batches, sizeof *times, by_value);
  return times[batches / 2];
}

/* It is exact, because all values are small integers. */
static double checksum(const struct call* call, const struct cell* cell) {
  const long doubles = (cell->count + 1L) * ranks;
  memset(cell->receive, 0, doubles * sizeof(double));
  write_input(call, cell, 7);
  call->run(cell, 0);
  const bool counts = rank != 0 || !call->leaves_rank_0_undefined;
  double sum = 0;
  for (long i = 0; counts && i < doubles; i += call->result_stride != 0 ? call->result_stride : 1) {
    sum += cell->receive[i] * (double)((i + rank) % 13 + 1);
  }
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  int provided = 0;
  MPI_Init_thread(NULL, NULL,
                  strcmp(argv[1], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                  &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  make_communicators();

  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/in.%d", argv[2], rank);
  FILE* requests = fopen(path, "r");
  snprintf(path, sizeof path, "%s/out", argv[2]);
  FILE* answers = fopen(path, "w");

  struct cell cell = {0};
  int room = -1;
  char name[32];
  char bytes[32];
  while (fscanf(requests, "%31s %31s", name, bytes) == 2 && call_named(name) != NULL) {
    cell.count = (int)(strtol(bytes, NULL, 10) / sizeof(double));
    if (cell.count > room) {
      room = cell.count;
      free(cell.send);
      free(cell.receive);
      cell.send = calloc((room + 1L) * ranks, sizeof(double));
      cell.receive = calloc((room + 1L) * ranks, sizeof(double));
    }
    const struct call* call = call_named(name);
    begin_cell(call, &cell);
    const double seconds = seconds_per_call(call, &cell);
    const double sum = checksum(call, &cell);
    end_cell();
    if (rank == 0) fprintf(answers, "%.4f %.0f\n", 1e6 * seconds, sum);
    fflush(answers);
  }
  MPI_Finalize();
  return 0;
}
