// Our requests, behind handles that the host has made. Each handle is a persistent receive that is
// never started: it is a valid MPI_Request in every language, the host takes it for an inactive
// one, and it can be used again and again. A generalised request could not be persistent.
#pragma once

#include <atomic>

#include "rte/mpi/hold.hpp"
#include "rte/pmpi/adapter.hpp"

namespace openhcoll::pmpi::requests {

struct Record {
  MPI_Request handle{};
  openhcoll_request* request = nullptr;  // null while the handle is spare
  MPI_Comm comm{};                       // read it through `comm_of`
  bool persistent = false;
  bool active = false;  // in MPI's sense: until a Wait or Test has completed it
  bool reusable = true;
  Hold hold;
};

inline constinit std::atomic<int> active_count;

/// If not, the host can deal with every handle by itself.
inline bool any_active() { return active_count.load(std::memory_order_relaxed) != 0; }

MPI_Request add(openhcoll_request* request, MPI_Comm comm, bool persistent, Hold hold);

/// Null for a request of the host's.
Record* find(MPI_Request handle);

/// Whose error handler applies. Another thread may be freeing that communicator.
MPI_Comm comm_of(const Record& record);

void activate(Record& record);
/// For a finished request: makes it inactive, and unless it is persistent frees it and clears
/// `handle`.
void complete(Record& record, MPI_Request& handle);
void free(Record& record, MPI_Request& handle);

/// The communicator is being freed.
void forget(MPI_Comm comm);
void stop();

}  // namespace openhcoll::pmpi::requests
