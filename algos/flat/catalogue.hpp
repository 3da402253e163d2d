// Algorithms made of messages between pairs, for any group: a node, the leaders, or everyone.
#pragma once

#include <array>
#include <span>

#include "algos/algorithm.hpp"

namespace openhcoll::flat {

std::span<const Algorithm> reduce_algorithms();
std::span<const Algorithm> gather_algorithms();
std::span<const Algorithm> scatter_algorithms();
std::span<const Algorithm> alltoall_algorithms();

inline constexpr std::array lists{reduce_algorithms, gather_algorithms, scatter_algorithms,
                                  alltoall_algorithms};

}  // namespace openhcoll::flat
