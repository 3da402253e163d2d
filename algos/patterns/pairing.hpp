#pragma once

#include <vector>

#include "algos/patterns/blocks.hpp"
#include "algos/patterns/ring.hpp"

namespace openhcoll {

/// What a vector becomes when it is halved until there are `count` pieces. Bit k of `index` says
/// which side of the k-th cut, so piece i lies within piece i mod n of any coarser n.
struct Piece {
  int index = 0;
  int count = 1;

  Block of(std::size_t bytes, std::size_t element_bytes) const;
};

/// A sum whose brackets depend on nothing but the number of ranks, as one rank sees it. Neighbours
/// are paired, then neighbouring pairs, and so on: ((0 1) (2 3)) ((4 5) 6).
///
/// The sum of a run of ranks is held in pieces by its first ranks. Where two full runs meet, each
/// holder swaps half of its piece with its counterpart, until the pieces are as many as wanted.
/// Otherwise the upper run hands its pieces to the lower. In the end, rank i holds piece i.
struct Pairing {
  struct Handover {
    int peer = nobody;
    Piece piece;
  };
  struct Round {
    std::vector<Handover> gives;
    Handover takes;  // perhaps from nobody
  };

  std::vector<Round> rounds;
};

/// `pieces` is a power of two, and at most `size`.
Pairing pairing(int size, int rank, int pieces);

}  // namespace openhcoll
