// Calls any collective, in any form, from one set of arguments.
#pragma once

#include <mpi.h>

#include <vector>

#include "algos/collective.hpp"

namespace openhcoll::testing {

/// Starts out as what a careless program passes where MPI ignores the arguments.
struct BufferArguments {
  void* address = nullptr;
  int count = 12345;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  std::vector<int> counts;
  std::vector<int> displacements;
  std::vector<MPI_Datatype> types;
  std::vector<MPI_Count> large_counts;
  std::vector<MPI_Aint> large_displacements;
};

/// Bcast and the reductions take their count and type from `receive`.
struct Arguments {
  Kind kind = OPENHCOLL_BARRIER;
  Form form = OPENHCOLL_BLOCKING;
  bool large_counts = false;
  BufferArguments send;
  BufferArguments receive;
  MPI_Op op = MPI_OP_NULL;
  int root = 0;
  MPI_Comm comm = MPI_COMM_NULL;
};

enum class Entry {
  hooked,  // MPI_X
  host,    // the MPI library's own
};

int invoke(Entry entry, const Arguments& arguments, MPI_Request* request);

}  // namespace openhcoll::testing
