// What the loops and the transports need to know about this processor's caches.
#pragma once

#include <cstddef>

namespace openhcoll {

/// How much a core can work on without going to memory: its second-level cache. A core with less
/// than 1 MiB of that has as much of a shared cache close by.
extern const std::size_t core_cache_bytes;

/// Whether the third level is a fast cache beside a few cores, as on AMD's processors. Lines then
/// move much faster through it than from one core's own cache to another's. On a mesh, such as
/// Intel's, it is the other way round.
extern const bool has_near_shared_cache;

/// Whether a buffer will have left the caches before anyone gets to read it.
inline bool outgrows_caches(std::size_t bytes) { return bytes >= 4 * core_cache_bytes; }

}  // namespace openhcoll
