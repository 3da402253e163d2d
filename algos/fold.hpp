// Reducing the messages of several ranks on one, as they arrive and in rank order.
#pragma once

#include "algos/algorithm.hpp"

namespace openhcoll {

/// out = the reduction of one message from each rank below `end`, with `own` in this rank's place.
/// It grows outwards from `own`, so nothing is copied and `out` may be `own`.
Task fold_around_own(Channel channel, int end, const std::byte* own, Bytes out,
                     const Reduction& reduction);

/// The same from rank 0 upwards, so that all ranks that fold the same inputs get the same bits.
/// `own` counts only if this rank is below `end`, and `out` is not `own`.
Task fold_from_first(Channel channel, int end, const std::byte* own, Bytes out,
                     const Reduction& reduction);

}  // namespace openhcoll
