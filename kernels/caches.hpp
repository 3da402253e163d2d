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

/// Whether to write a result past the caches, which it will have left before anyone reads it. On a
/// mesh, one core streams more slowly than it copies with prefetches.
inline bool is_worth_streaming(std::size_t bytes) {
  return bytes >= 4 * core_cache_bytes && has_near_shared_cache;
}

}  // namespace openhcoll
