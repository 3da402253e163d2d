// Open MPI's MPI layer adds a sixth to a short collective. Under hcoll-run, the shim lets us stand
// in front of it: once the module has taken a collective on a communicator, the next such calls
// come straight to us. Whatever is unusual about one sends it through the MPI layer after all. Both
// ways lead to the same operation, so each rank chooses alone.
#pragma once

#include <array>
#include <atomic>

#include "rte/ompi/adapter.hpp"

namespace openhcoll::ompi::express {

/// Does nothing without the shim.
void start();

/// For each form of each collective, the communicator whose calls come straight to us.
inline constinit std::array<std::array<std::atomic<const Communicator*>, slot_kinds>, slot_forms>
    lanes{};

void open_lane(const ModuleState& state, openhcoll_kind kind, openhcoll_form form);

inline void note_taken(const ModuleState& state, openhcoll_kind kind, openhcoll_form form) {
  if (lanes[form][kind].load(std::memory_order_relaxed) != state.served)
    open_lane(state, kind, form);
}

/// Those of one communicator, or with null all.
void close_lanes(const Communicator* comm);

}  // namespace openhcoll::ompi::express
