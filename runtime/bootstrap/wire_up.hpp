#pragma once

#include <memory>
#include <optional>
#include <string>

#include "hierarchy/layout.hpp"
#include "progress/engine/engine.hpp"
#include "progress/transport/shm/liveness_table.hpp"
#include "runtime/bootstrap/agreement.hpp"

namespace openhcoll {

struct Wiring {
  Transports transports;
  bool single_copy = false;               // on this node
  bool shared_heap = false;               // likewise
  std::optional<std::size_t> slot_bytes;  // if this node shares memory
  std::size_t longest_eager = 0;          // message of several slots on the fast path
  std::string_view network_name;
  std::string network_transports;                // see ConnectedNetwork
  std::shared_ptr<shm::LivenessTable> liveness;  // of this machine; null if it shares no memory
};

/// Collective. Tries shared memory, single copies and UCX, and keeps what works for everyone
/// concerned. Each failure prints one warning for the job:
///
///   /dev/shm fails on a node       it shares anonymous memory
///   single copies fail on a node   it copies through shared memory
///   shared memory fails on a node  its ranks use UCX among themselves
///   UCX fails anywhere             the host's messages take its place; without those, only groups
///                                  that share memory can be served
Wiring wire_up(const Host& host, const Agreement& agreement, const Layout& world);

}  // namespace openhcoll
