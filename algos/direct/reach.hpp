// How far the direct path goes over a network. In shared memory it takes whatever fits a slot.
#pragma once

#include "base/bytes.hpp"

namespace openhcoll {

/// Its algorithms send to every peer, which larger groups should not.
inline constexpr int most_direct_ranks_over_network = 8;
/// Each message is copied once more, which a longer one would not make up for.
inline constexpr std::size_t longest_direct_message_over_network = 8 * kib;

}  // namespace openhcoll
