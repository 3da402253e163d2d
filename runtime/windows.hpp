// A long blocking bcast or reduction runs as several shorter ones, so that a rank whose datatype
// has gaps packs one window at a time. All ranks split alike, since none knows another's datatype.
#pragma once

#include <functional>

#include "algos/collective.hpp"
#include "runtime/host.hpp"

namespace openhcoll {

inline constexpr std::size_t window_bytes = 16 * mib;

constexpr bool runs_in_windows(Kind kind, std::size_t bytes) {
  const Family family = family_of(kind);
  return bytes > window_bytes && (family == Family::bcast || family == Family::reduce ||
                                  family == Family::allreduce || family == Family::scan);
}

/// False if the rest is to be left undone.
using RunWindow = std::function<bool(const openhcoll_collective&)>;

void run_in_windows(const Host& host, const openhcoll_collective& whole, int rank,
                    const RunWindow& run);

}  // namespace openhcoll
