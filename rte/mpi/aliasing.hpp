#pragma once

#include <openhcoll/openhcoll.h>

#include <cstdint>

namespace openhcoll::mpi {

/// MPI forbids one buffer for both sides of a call, but each host enforces that for some
/// collectives only. Often just one rank does it, so we may leave the call to the host only if the
/// host is sure to refuse it. This asks, by trying the same on a communicator of one.
bool host_refuses_aliased_buffers(openhcoll_kind kind, std::int64_t count);

}  // namespace openhcoll::mpi
