// A context for each communicator, kept in an attribute: MPI then tells us of every duplicate and
// every free, in any language.
#pragma once

#include "rte/pmpi/adapter.hpp"

namespace openhcoll::pmpi::communicators {

void start();

/// Also sets its handle, which a duplicate lacks at first.
Communicator* look_up(MPI_Comm comm);

inline constinit Communicator world;
/// Stands for the duplicates that MPI_File_open makes. They are the host's, because it starts
/// collectives on them from its progress loop, which may be running within one of our waits.
inline constinit Communicator of_a_file;
/// The last one looked up; always the world if threads are concurrent.
inline constinit Communicator* recent = &world;

/// Null for MPI_COMM_NULL or an invalid handle.
inline Communicator* find(MPI_Comm comm) {
  if (comm == recent->handle) return recent;
  return comm == MPI_COMM_WORLD ? &world : look_up(comm);
}

}  // namespace openhcoll::pmpi::communicators
