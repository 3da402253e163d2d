#include "algos/patterns/pairing.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace openhcoll {

Block Piece::of(std::size_t bytes, std::size_t element_bytes) const {
  Block block{0, bytes};
  for (int bit = 1; bit < count; bit *= 2) {
    block = Slices(block, 2, element_bytes)[(index & bit) != 0 ? 1 : 0];
  }
  return block;
}

Pairing pairing(int size, int rank, int pieces) {
  const auto holders_among = [&](int ranks) {
    return std::min(static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks))), pieces);
  };
  Pairing result;
  for (std::int64_t length = 1; length < size; length *= 2) {
    const int run = static_cast<int>(length);
    const int lower = static_cast<int>(rank - rank % (2 * length));
    if (run >= size - lower) continue;
    const int upper = lower + run;
    const int lower_holders = holders_among(run);
    const int upper_holders = holders_among(std::min(run, size - upper));
    const int place = rank % run;
    if (place >= (rank < upper ? lower_holders : upper_holders)) break;

    Pairing::Round& round = result.rounds.emplace_back();
    if (upper_holders == run && run < pieces) {
      const int peer = rank ^ run;
      round.gives.push_back({peer, {peer - lower, 2 * run}});
      round.takes = {peer, {rank - lower, 2 * run}};
    } else if (rank < upper) {
      round.takes = {upper + place % upper_holders, {place, lower_holders}};
    } else {
      for (int index = place; index < lower_holders; index += upper_holders) {
        round.gives.push_back({lower + index, {index, lower_holders}});
      }
      break;
    }
  }
  return result;
}

}  // namespace openhcoll
