#pragma once

#include <cstddef>
#include <limits>

#include "base/bytes.hpp"

namespace openhcoll {

/// The order in which a loop goes through a long buffer. On most cores, one that walks straight
/// through has too few cache misses in flight.
enum class Sweep {
  /// Prefetches each line, because the hardware prefetcher neither crosses pages nor fetches lines
  /// for writing.
  prefetching,
  /// Walks the buffer's four quarters side by side, which puts four of those prefetchers to work.
  in_quarters,
  /// Needs neither, and copies with the string instruction.
  straight,
};

/// The part of the copy policy that holds for the whole process. None of it affects a result.
struct CopyLoops {
  static constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

  Sweep sweep = Sweep::prefetching;
  /// A result this long will have left the caches before anyone reads it.
  std::size_t shortest_uncached = 4 * mib;
  /// From this length on, a result is written past the caches.
  std::size_t shortest_streamed_result = never;

  /// Whether a copy writes whole lines without fetching them first.
  bool has_string_moves() const { return sweep == Sweep::straight; }

  bool operator==(const CopyLoops&) const = default;
};

/// Set once, before the first collective.
inline constinit CopyLoops copy_loops;

}  // namespace openhcoll
