#pragma once

#include <memory>

#include "hierarchy/layout.hpp"
#include "progress/ucx/transport.hpp"
#include "runtime/host.hpp"

namespace openhcoll {

/// Collective. Null on all ranks, after one line of warning, unless UCX works on all.
/// A node's ranks keep one table of addresses between them if it fits `shared_bytes_per_rank`.
std::unique_ptr<ucx::Transport> connect_network(const Host& host, const Layout& world,
                                                ucx::Worker::Options options,
                                                std::size_t shared_bytes_per_rank);

}  // namespace openhcoll
