// A context for each communicator, kept in an attribute: MPI then tells us of every duplicate and
// every free, in any language.
#pragma once

#include "rte/pmpi/adapter.hpp"

namespace openhcoll::pmpi::communicators {

void start();

/// Also sets its handle, which a duplicate lacks at first.
Communicator* look_up(MPI_Comm comm);

inline constinit Communicator world;
/// The last one looked up; always the world if threads are concurrent.
inline constinit Communicator* recent = &world;

/// Null for MPI_COMM_NULL or an invalid handle.
inline Communicator* find(MPI_Comm comm) {
  if (comm == recent->handle) return recent;
  return comm == MPI_COMM_WORLD ? &world : look_up(comm);
}

}  // namespace openhcoll::pmpi::communicators
