// A context for each communicator, kept in an attribute: MPI then tells us of every duplicate and
// every free, in any language.
#pragma once

#include "rte/pmpi/adapter.hpp"

namespace openhcoll::pmpi {

struct Communicator {
  MPI_Comm handle{};                     // set when it is looked up: a duplicate has none at first
  openhcoll_context* context = nullptr;  // null for an intercommunicator
  int size = 0;
  int rank = 0;
};

namespace communicators {

void start();

Communicator* look_up(MPI_Comm comm);

inline constinit Communicator world;
/// The last one looked up; always the world if threads are concurrent.
inline constinit Communicator* recent = &world;

/// Null for MPI_COMM_NULL or an invalid handle.
inline Communicator* find(MPI_Comm comm) {
  if (comm == recent->handle) return recent;
  return comm == MPI_COMM_WORLD ? &world : look_up(comm);
}

}  // namespace communicators
}  // namespace openhcoll::pmpi
