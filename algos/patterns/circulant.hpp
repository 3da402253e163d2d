#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "algos/patterns/ring.hpp"

namespace openhcoll {

/// Träff's broadcast of n segments in n-1+q rounds, q = ceil(log2 p), as one rank sees it. No
/// schedule with one send and one receive per rank and round is shorter.
///
/// The rounds cycle through the q skips, and the root brings q new segments into each cycle. A rank
/// gets one of them in that cycle, its base, and the others in the next.
struct CirculantSchedule {
  /// The link of one skip. Its segment counts from the first one of the current cycle.
  struct Link {
    int peer = nobody;  // on links into the root
    int segment = 0;
  };
  struct Move {
    int peer;
    std::size_t segment;
  };

  std::vector<Link> incoming;
  std::vector<Link> outgoing;

  std::size_t rounds(std::size_t segments) const {
    return incoming.empty() ? 0 : segments - 1 + incoming.size();
  }
  std::optional<Move> receive(std::size_t round, std::size_t segments) const;
  std::optional<Move> send(std::size_t round, std::size_t segments) const;
};

CirculantSchedule circulant_schedule(int size, int rank, int root);

}  // namespace openhcoll
