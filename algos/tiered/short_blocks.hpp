// In the v forms only the two ends of a block know its size. So each block finds its own way: a
// short one goes through the leaders, who are told its size, and a long one goes straight to its
// peer.
#pragma once

#include "algos/plan.hpp"
#include "algos/registry.hpp"

namespace openhcoll::tiered {

/// How many of a block's bytes go through the leaders: all or none.
inline std::size_t relayed_bytes(std::size_t block_bytes, const Plan& plan) {
  return block_bytes <= plan.segment ? block_bytes : 0;
}

/// Collects an equal number of sizes from each rank of the node at its leader.
inline Task tell_leader(const Channel& node, int leader, std::span<const std::size_t> mine,
                        const ScratchArray<std::size_t>& everyones) {
  static const Algorithm& gather = *find_algorithm(Family::gather, "direct");
  const Call call{.send = std::as_bytes(mine).data(),
                  .receive = everyones.bytes().data(),
                  .bytes = mine.size_bytes(),
                  .receive_blocks = Blocks::equal(mine.size_bytes()),
                  .root = leader};
  return gather.run(node, call, gather.defaults);
}

}  // namespace openhcoll::tiered
