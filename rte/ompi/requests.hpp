// Pairs each of the runtime's requests with one of Open MPI's.
#pragma once

#include "rte/mpi/retained_handles.hpp"
#include "rte/ompi/adapter.hpp"

namespace openhcoll::ompi::requests {

/// Takes a request that has been started or, if it is persistent, prepared.
MPI_Request add(openhcoll_request* request, MPI_Comm comm, openhcoll_kind kind, openhcoll_form form,
                RetainedHandles retained);

/// Tells Open MPI of those that have finished, and returns their number.
int complete_finished();

/// Returns when the request has finished, or at once if it is not ours.
void await_if_ours(MPI_Request handle);

void stop();

}  // namespace openhcoll::ompi::requests
