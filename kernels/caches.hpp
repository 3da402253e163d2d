// What the loops and the transports need to know about this processor's caches.
#pragma once

#include <cstddef>

namespace openhcoll {

/// Zero if it is hidden.
std::size_t second_level_cache_bytes();

/// How much a core can work on without going to memory: its second-level cache. A core with less
/// than 1 MiB of that has as much of a shared cache close by.
extern const std::size_t core_cache_bytes;

/// Whether the third level is a fast cache beside a few cores, as on AMD's processors. Lines then
/// move much faster through it than from one core's own cache to another's. On a mesh, such as
/// Intel's, it is the other way round.
extern const bool has_near_shared_cache;

/// The size of one such cache, not of all in the processor. Zero if there is none, or it is hidden.
std::size_t near_shared_cache_bytes();

/// A result this long will have left the caches before anyone reads it.
inline std::size_t shortest_streamed_result() { return 4 * core_cache_bytes; }

/// Whether to write a result past the caches. On a mesh, one core streams more slowly than it
/// copies with prefetches.
inline bool is_worth_streaming(std::size_t bytes) {
  return bytes >= shortest_streamed_result() && has_near_shared_cache;
}

}  // namespace openhcoll
