// A context for each communicator of an ordinary kind, kept in an attribute: MPI then tells us of
// every free, in any language. One without the attribute is left to the host.
#pragma once

#include "rte/pmpi/adapter.hpp"

namespace openhcoll::pmpi::communicators {

void start();
/// Collective, for the communicator with which the runtime has started in a session.
void adopt(MPI_Comm first);

/// Also stores the handle, which is not yet known when a duplicate's attribute is copied.
Communicator* look_up(MPI_Comm comm);

inline constinit Communicator world;
/// The attribute of the communicators that MPI_File_open makes. They are left to the host, which
/// starts collectives on them from its progress loop, which may be running within one of our waits.
inline constinit Communicator file_communicator{.fallback_reason = "file"};
/// The last one looked up; always the world if threads are concurrent.
inline constinit Communicator* recent = &world;

/// Null for an invalid handle, or a communicator that has never had a context.
inline Communicator* find(MPI_Comm comm) {
  if (comm == recent->handle) return recent;
  return comm == world.handle ? &world : look_up(comm);
}

/// For the statistics, where `find` gives null.
const char* fallback_reason_for(MPI_Comm comm);

/// The communicator with this serial number, or the world if that has been freed.
MPI_Comm handle_or_world(std::uint64_t serial_number);

}  // namespace openhcoll::pmpi::communicators
