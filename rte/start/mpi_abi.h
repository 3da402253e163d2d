/* The few MPI handles that the start needs, for the ABIs that nearly every MPI has. They are not
 * taken from an adapter, because a rank that cannot load one must still tell the others. */
#ifndef OPENHCOLL_RTE_START_MPI_ABI_H
#define OPENHCOLL_RTE_START_MPI_ABI_H

#include <stdbool.h>
#include <stdint.h>

/* On 64-bit Linux each integer or pointer argument has a register or a stack word to itself. */
typedef uintptr_t Word;

typedef struct Mpi {
  void* library;
  /* The library's own function, past the shim and any tool. */
  void* (*find)(const char* name);
  bool is_open_mpi;
  bool handles_are_ints;
  Word world; /* or a session's communicator of all processes */
  Word int_type;
  Word min_op;
  Word errors_return;
  Word errors_are_fatal;
  Word null_info;
} Mpi;

/* Fills in the rest from `library` and `find`, once the MPI has started. False for an unknown ABI;
 * in that case no handle of ours has been passed to the MPI. */
bool recognise_abi(Mpi* mpi);

static inline Word handle_at(const Mpi* mpi, Word address) {
  return mpi->handles_are_ints ? *(const unsigned*)address : *(const Word*)address;
}

/* Calls an MPI function with up to 12 integers, pointers or handles. */
#define CALL_MPI(mpi, name, ...) call_with_words((mpi)->find(name), (const Word[12]){__VA_ARGS__})
int call_with_words(void* function, const Word* words);

#endif
