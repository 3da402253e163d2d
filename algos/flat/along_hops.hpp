// The two halves of the algorithms for long vectors: a reduce-scatter and an allgather, over blocks
// that adjoin. Nothing is rotated or packed; a run that wraps travels as two messages.
#pragma once

#include <memory>

#include "algos/algorithm.hpp"
#include "algos/patterns/cache.hpp"
#include "algos/patterns/hops.hpp"

namespace openhcoll::flat {

inline std::shared_ptr<const Hops> hops_of(const Channel& channel, const Call& call, Route route) {
  return call.patterns->get(route, channel.size(), channel.rank());
}

/// A vector cut into one block per rank, as evenly as whole elements allow.
class Shares {
 public:
  Shares(std::size_t bytes, int ranks, std::size_t element_bytes = 1);

  Blocks blocks() const { return Blocks::listed(list_.items()); }
  Block operator[](int rank) const { return list_[rank]; }
  /// The shares of a run that does not wrap.
  Block of(Run run) const;

 private:
  ScratchArray<Block> list_;
};

/// Where the blocks of a reduce-scatter are.
struct Summands {
  const std::byte* input;
  Blocks input_blocks;  // may have gaps, at the price of a copy
  std::byte* work;      // for partial sums; may be `input`; unused by two ranks
  Blocks work_blocks;   // adjoining
  std::byte* result;    // of this rank's block; may be that block of `input` or `work`
};

/// Takes the hops backwards, combining at most `segment` bytes in one receive. With more than two
/// ranks the op must be commutative.
Task combine_along(Channel channel, const Hops& hops, Summands summands, const Reduction& reduction,
                   std::size_t segment);

/// Fills `buffer`, in which each rank has its own block, and rank `complete` has all already.
Task spread_along(Channel channel, const Hops& hops, std::byte* buffer, Blocks blocks,
                  int complete = nobody);

}  // namespace openhcoll::flat
