#pragma once

#include <optional>

#include "algos/plan.hpp"

namespace openhcoll {

/// Over the network the fast path costs an extra copy, which pays only for short messages.
/// Inside a node it takes whatever the slots hold.
inline constexpr std::size_t longest_fast_message_over_network = 8 * kib;

/// When the fast path applies to a plan for sizes up to `most_bytes`: if all of its algorithms have
/// a body, and while each of its messages is one eager segment. Returns the longest message or
/// block of such a call, or nothing. On one rank, `slot_bytes` limits its one copy.
std::optional<std::size_t> longest_fast_call(Kind kind, const Plan& plan, std::size_t most_bytes,
                                             const Shape& shape, std::size_t slot_bytes);

}  // namespace openhcoll
