// Open MPI agrees on a new communicator's context id with nonblocking allreduces on its parent,
// which are most of a constructor's time. It starts them from its progress loop, so those of
// several constructors may come in another order on each rank, and stay with coll/libnbc. A
// blocking constructor is alone on its parent, unless that has had an MPI_Comm_idup. We take its
// allreduces, if the shim shows us the constructors on every rank.
#pragma once

#include "rte/ompi/bridge.h"

namespace openhcoll::ompi::constructors {

/// Collective over the world, before the modules serve it.
void start();

/// For an allreduce that Open MPI itself starts. False if a lower-priority module must run it.
bool take_allreduce(ModuleState& state, const void* send, void* receive, int count,
                    MPI_Datatype type, MPI_Op op, MPI_Request* handle);

}  // namespace openhcoll::ompi::constructors
