#include "calls.h"

#include <mpi.h>
#include <string.h>

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

enum { MOST_RANKS = 4096 };

static int rank, ranks;
static MPI_Comm ring, halves;
static MPI_Op larger;

/* Of the current cell. */
static int counts[MOST_RANKS], offsets[MOST_RANKS];
static int ones[MOST_RANKS], column_offsets[MOST_RANKS], row_offsets[MOST_RANKS];
static MPI_Datatype every_other, columns[MOST_RANKS], rows[MOST_RANKS];
static MPI_Request persistent;

static void barrier(const struct cell* cell, int root) {
  (void)cell;
  (void)root;
  MPI_Barrier(MPI_COMM_WORLD);
}

static void bcast(const struct cell* cell, int root) {
  MPI_Bcast(rank == root ? cell->send : cell->receive, cell->count, MPI_DOUBLE, root,
            MPI_COMM_WORLD);
}

static void reduce(const struct cell* cell, int root) {
  MPI_Reduce(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM, root, MPI_COMM_WORLD);
}

static void allreduce(const struct cell* cell, int root) {
  (void)root;
  MPI_Allreduce(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void allgather(const struct cell* cell, int root) {
  (void)root;
  MPI_Allgather(cell->send, cell->count, MPI_DOUBLE, cell->receive, cell->count, MPI_DOUBLE,
                MPI_COMM_WORLD);
}

static void alltoall(const struct cell* cell, int root) {
  (void)root;
  MPI_Alltoall(cell->send, cell->count, MPI_DOUBLE, cell->receive, cell->count, MPI_DOUBLE,
               MPI_COMM_WORLD);
}

static void alltoallv(const struct cell* cell, int root) {
  (void)root;
  MPI_Alltoallv(cell->send, counts, offsets, MPI_DOUBLE, cell->receive, counts, offsets, MPI_DOUBLE,
                MPI_COMM_WORLD);
}

static void gather(const struct cell* cell, int root) {
  MPI_Gather(cell->send, cell->count, MPI_DOUBLE, cell->receive, cell->count, MPI_DOUBLE, root,
             MPI_COMM_WORLD);
}

static void scatter(const struct cell* cell, int root) {
  MPI_Scatter(cell->send, cell->count, MPI_DOUBLE, cell->receive, cell->count, MPI_DOUBLE, root,
              MPI_COMM_WORLD);
}

static void reduce_scatter_block(const struct cell* cell, int root) {
  (void)root;
  MPI_Reduce_scatter_block(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM,
                           MPI_COMM_WORLD);
}

static void iallreduce(const struct cell* cell, int root) {
  (void)root;
  MPI_Request request;
  MPI_Iallreduce(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                 &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void allreduce_in_place(const struct cell* cell, int root) {
  (void)root;
  MPI_Allreduce(MPI_IN_PLACE, cell->receive, cell->count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

static void allreduce_maxloc(const struct cell* cell, int root) {
  (void)root;
  MPI_Allreduce(cell->send, cell->receive, (cell->count + 1) / 2, MPI_DOUBLE_INT, MPI_MAXLOC,
                MPI_COMM_WORLD);
}

static void allreduce_user_op(const struct cell* cell, int root) {
  (void)root;
  MPI_Allreduce(cell->send, cell->receive, cell->count, MPI_DOUBLE, larger, MPI_COMM_WORLD);
}

static void allreduce_persistent(const struct cell* cell, int root) {
  (void)cell;
  (void)root;
  MPI_Start(&persistent);
  MPI_Wait(&persistent, MPI_STATUS_IGNORE);
}

static void allreduce_overtaking(const struct cell* cell, int root) {
  (void)root;
  const double one = 1;
  double sum = 0;
  MPI_Request request;
  MPI_Iallreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
  MPI_Allreduce(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void allreduce_new_comm(const struct cell* cell, int root) {
  (void)root;
  MPI_Comm reversed;
  MPI_Comm_split(MPI_COMM_WORLD, 0, ranks - rank, &reversed);
  MPI_Allreduce(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM, reversed);
  MPI_Comm_free(&reversed);
}

static void allreduce_intercomm(const struct cell* cell, int root) {
  (void)root;
  MPI_Allreduce(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM, halves);
}

static void bcast_strided(const struct cell* cell, int root) {
  MPI_Bcast(rank == root ? cell->send : cell->receive, 1, every_other, root, MPI_COMM_WORLD);
}

static void ibcast(const struct cell* cell, int root) {
  MPI_Request request;
  MPI_Ibcast(rank == root ? cell->send : cell->receive, cell->count, MPI_DOUBLE, root,
             MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void ialltoall(const struct cell* cell, int root) {
  (void)root;
  MPI_Request request;
  MPI_Ialltoall(cell->send, cell->count, MPI_DOUBLE, cell->receive, cell->count, MPI_DOUBLE,
                MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void alltoall_in_place(const struct cell* cell, int root) {
  (void)root;
  MPI_Alltoall(MPI_IN_PLACE, cell->count, MPI_DOUBLE, cell->receive, cell->count, MPI_DOUBLE,
               MPI_COMM_WORLD);
}

static void alltoallw_transpose(const struct cell* cell, int root) {
  (void)root;
  MPI_Alltoallw(cell->send, ones, column_offsets, columns, cell->receive, ones, row_offsets, rows,
                MPI_COMM_WORLD);
}

static void allgatherv_skewed(const struct cell* cell, int root) {
  (void)root;
  MPI_Allgatherv(cell->send, counts[rank], MPI_DOUBLE, cell->receive, counts, offsets, MPI_DOUBLE,
                 MPI_COMM_WORLD);
}

static void gatherv(const struct cell* cell, int root) {
  MPI_Gatherv(cell->send, cell->count, MPI_DOUBLE, cell->receive, counts, offsets, MPI_DOUBLE, root,
              MPI_COMM_WORLD);
}

static void exscan(const struct cell* cell, int root) {
  (void)root;
  MPI_Exscan(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void neighbor_alltoall(const struct cell* cell, int root) {
  (void)root;
  MPI_Neighbor_alltoall(cell->send, cell->count, MPI_DOUBLE, cell->receive, cell->count, MPI_DOUBLE,
                        ring);
}

static void neighbor_allgather(const struct cell* cell, int root) {
  (void)root;
  MPI_Neighbor_allgather(cell->send, cell->count, MPI_DOUBLE, cell->receive, cell->count,
                         MPI_DOUBLE, ring);
}

static const struct call calls[] = {
    {"barrier", barrier, ONE_BLOCK},
    {"bcast", bcast, ONE_BLOCK},
    {"reduce", reduce, ONE_BLOCK},
    {"allreduce", allreduce, ONE_BLOCK},
    {"allgather", allgather, ONE_BLOCK},
    {"alltoall", alltoall, BLOCK_PER_RANK},
    {"alltoallv", alltoallv, BLOCK_PER_RANK},
    {"gather", gather, ONE_BLOCK},
    {"scatter", scatter, BLOCK_PER_RANK},
    {"reduce_scatter_block", reduce_scatter_block, BLOCK_PER_RANK},
    {"iallreduce", iallreduce, ONE_BLOCK},
    {"allreduce_in_place", allreduce_in_place, ONE_BLOCK, .is_in_place = true},
    {"allreduce_maxloc", allreduce_maxloc, TWO_BLOCKS, .result_stride = 2},
    {"allreduce_user_op", allreduce_user_op, ONE_BLOCK},
    {"allreduce_persistent", allreduce_persistent, ONE_BLOCK},
    {"allreduce_overtaking", allreduce_overtaking, ONE_BLOCK},
    {"allreduce_new_comm", allreduce_new_comm, ONE_BLOCK},
    {"allreduce_intercomm", allreduce_intercomm, ONE_BLOCK},
    {"bcast_strided", bcast_strided, TWO_BLOCKS},
    {"ibcast", ibcast, ONE_BLOCK},
    {"ialltoall", ialltoall, BLOCK_PER_RANK},
    {"alltoall_in_place", alltoall_in_place, BLOCK_PER_RANK, .is_in_place = true},
    {"alltoallv_sparse", alltoallv, BLOCK_PER_RANK},
    {"alltoallw_transpose", alltoallw_transpose, BLOCK_PER_RANK},
    {"allgatherv_skewed", allgatherv_skewed, ONE_BLOCK},
    {"gatherv", gatherv, ONE_BLOCK},
    {"exscan", exscan, ONE_BLOCK, .leaves_rank_0_undefined = true},
    {"neighbor_alltoall", neighbor_alltoall, TWO_BLOCKS},
    {"neighbor_allgather", neighbor_allgather, ONE_BLOCK},
};

const struct call* call_named(const char* name) {
  for (size_t i = 0; i < sizeof calls / sizeof *calls; ++i) {
    if (strcmp(calls[i].name, name) == 0) return &calls[i];
  }
  return NULL;
}

static void keep_larger(void* left, void* right, int* count, MPI_Datatype* type) {
  (void)type;
  const double* in = left;
  double* out = right;
  for (int i = 0; i < *count; ++i) out[i] = in[i] > out[i] ? in[i] : out[i];
}

void make_communicators(void) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks < 2 || ranks > MOST_RANKS) MPI_Abort(MPI_COMM_WORLD, 2);
  const int neighbors[] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
  const int weights[] = {1, 1};
  const int degree = ranks > 2 ? 2 : 1;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, degree, neighbors, weights, degree, neighbors,
                                 weights, MPI_INFO_NULL, 0, &ring);
  const bool is_low = rank < ranks / 2;
  MPI_Comm half;
  MPI_Comm_split(MPI_COMM_WORLD, is_low, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, is_low ? ranks / 2 : 0, 1, &halves);
  MPI_Op_create(keep_larger, 1, &larger);
}

static int count_for(const struct call* call, int count, int peer) {
  const bool is_neighbor = peer == (rank + 1) % ranks || rank == (peer + 1) % ranks;
  if (strcmp(call->name, "alltoallv_sparse") == 0 && !is_neighbor) return 0;
  return call->run == allgatherv_skewed && peer != 0 ? 1 + count / 16 : count;
}

void begin_cell(const struct call* call, const struct cell* cell) {
  int width = 1; /* of the nearly square block that the transpose sends to each rank */
  while (4 * width * width <= cell->count) width *= 2;
  const int height = cell->count / width;
  MPI_Type_vector(cell->count, 1, 2, MPI_DOUBLE, &every_other);
  MPI_Type_vector(height, width, width * ranks, MPI_DOUBLE, columns);
  MPI_Type_contiguous(height * width, MPI_DOUBLE, rows);
  MPI_Type_commit(&every_other);
  MPI_Type_commit(columns);
  MPI_Type_commit(rows);
  for (int peer = 0, offset = 0; peer < ranks; offset += counts[peer++]) {
    counts[peer] = count_for(call, cell->count, peer);
    offsets[peer] = offset;
    ones[peer] = 1;
    column_offsets[peer] = peer * width * (int)sizeof(double);
    row_offsets[peer] = height * column_offsets[peer];
    columns[peer] = columns[0];
    rows[peer] = rows[0];
  }
  persistent = MPI_REQUEST_NULL;
  if (call->run != allreduce_persistent) return;
  MPI_Allreduce_init(cell->send, cell->receive, cell->count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                     MPI_INFO_NULL, &persistent);
}

void end_cell(void) {
  MPI_Type_free(&every_other);
  MPI_Type_free(columns);
  MPI_Type_free(rows);
  if (persistent != MPI_REQUEST_NULL) MPI_Request_free(&persistent);
}
