#pragma once

#include <cstddef>
#include <vector>

#include "algos/patterns/ring.hpp"

namespace openhcoll {

/// Recursive k-ing, as one rank sees it. In each round, groups of up to k ranks tell each other all
/// they know. What they know are adjoining runs of ranks, so a reduction keeps rank order.
///
/// Where the size does not divide into such groups, some ranks are guests: a guest hands its part
/// to the rank before it, sits out the rounds, and is given the result.
struct Exchange {
  struct Round {
    std::vector<int> peers;  // ascending
    std::size_t below = 0;   // how many of them come before this rank
  };

  int host = nobody;  // of a guest
  int guest = nobody;
  std::vector<Round> rounds;
};

Exchange knomial_exchange(int size, int rank, int radix);

/// The ranks that are no guests, numbered from 0. The first `guests` of them are the hosts.
struct Players {
  int guests;

  bool is_guest(int rank) const { return rank / 2 < guests && rank % 2 == 1; }
  bool is_host(int rank) const { return rank / 2 < guests && rank % 2 == 0; }
  int player_of(int rank) const { return rank / 2 < guests ? rank / 2 : rank - guests; }
  int rank_of(int player) const { return player < guests ? 2 * player : player + guests; }
};

}  // namespace openhcoll
