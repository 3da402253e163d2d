/* A C program that makes one sum, in a process that each argument asks something more of. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static int failures;

static void expect(bool holds, const char* what) {
  if (!holds) fprintf(stderr, "WRONG: %s\n", what);
  failures += !holds;
}

static bool is_loaded(const char* soname) {
  return dlopen(soname, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

static volatile bool has_heard;
/* NOLINTNEXTLINE(readability-non-const-parameter): Open MPI's signature */
static void on_release(void* base, size_t bytes, void* state, bool from_allocator) {
  (void)base, (void)bytes, (void)state, (void)from_allocator;
  has_heard = true;
}

static void expect_open_mpi_to_hear_of_unmaps(void) {
  int (*listen)(void*, void*) = dlsym(RTLD_DEFAULT, "opal_mem_hooks_register_release");
  expect(listen(on_release, NULL) == 0, "this Open MPI has not patched munmap");
  munmap(mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 20);
  expect(has_heard, "Open MPI did not hear of an munmap");
}

/* A rank that lacks OpenHcoll gets here while the others are still in MPI_Init. */
static void expect_only_the_programs_message(int rank, int ranks) {
  int value = 42;
  MPI_Status status;
  MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % ranks, 7, MPI_ANY_SOURCE, MPI_ANY_TAG,
                       MPI_COMM_WORLD, &status);
  expect(value == 42 && status.MPI_TAG == 7, "a message of OpenHcoll's reached the program");
}

static void exchange_long_blocks(int rank) {
  const size_t block = 150 << 20;
  char* sent = malloc(4 * block);
  char* received = sent + 2 * block;
  memset(sent, rank + 1, 2 * block);
  MPI_Alltoall(sent, (int)block, MPI_BYTE, received, (int)block, MPI_BYTE, MPI_COMM_WORLD);
  expect(received[block - 1] == 1 && received[2 * block - 1] == 2, "the blocks of two ranks");
  free(sent);
}

int main(int argc, char** argv) {
  const char* also = argc > 1 ? argv[1] : "";
  const int traps = strcmp(also, "traps") == 0 ? FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW : 0;
  if (traps != 0) feenableexcept(traps);
  /* Only rank 0 calls through it, and it is taken before anything of OpenHcoll's has started. */
  __typeof__(&MPI_Allreduce) volatile early_allreduce = MPI_Allreduce;

  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (strcmp(also, "wildcard") == 0) expect_only_the_programs_message(rank, ranks);
  int sum = 1;
  (rank == 0 ? early_allreduce : MPI_Allreduce)(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM,
                                                MPI_COMM_WORLD);
  expect(sum == ranks, "the sum");

  if (strcmp(also, "long") == 0) exchange_long_blocks(rank);
  MPI_Comm copy = MPI_COMM_NULL;
  if (strcmp(also, "dup") == 0) expect(MPI_Comm_dup(MPI_COMM_WORLD, &copy) == 0, "the duplicate");
  if (strcmp(also, "absent") == 0) expect(!is_loaded("libopenhcoll.so.0"), "the core is loaded");
  if (strcmp(also, "no_ucx") == 0) expect(!is_loaded("libucp.so.0"), "UCX is loaded");
  if (strcmp(also, "unmaps") == 0) expect_open_mpi_to_hear_of_unmaps();
  if (strcmp(also, "names") == 0) {
    expect(dlsym(RTLD_DEFAULT, "MPI_Request_get_status_all") == NULL ||
               MPI_VERSION * 10 + MPI_SUBVERSION > 40,
           "a function of MPI 4.1 looks present");
  }
  MPI_Finalize();
  expect(fegetexcept() == traps || traps == 0, "the traps have changed");
  return failures;
}
