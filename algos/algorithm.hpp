#pragma once

#include <cstddef>
#include <string_view>

#include "algos/call.hpp"
#include "algos/collective.hpp"
#include "progress/channel.hpp"
#include "progress/task.hpp"

namespace openhcoll {

/// What can be tuned about an algorithm. A parameter that it does not use is 0.
struct Parameters {
  std::size_t segment = 0;  // bytes in one step of a pipeline; at least 1
  int radix = 0;            // of a k-nomial tree or exchange; at least 2
  int fanout = 0;           // children in a tree, or number of chains; at least 1
  int window = 0;           // most transfers outstanding; at least 1
  int leaders = 0;          // on a node; only a composition uses it

  bool operator==(const Parameters&) const = default;
};

/// The facts, equal on all ranks of a group, that decide whether an algorithm can serve a call.
struct Situation {
  int ranks = 1;
  BlockSizes sizes = BlockSizes::equal;
  bool commutative = true;
  bool in_place = false;  // of an alltoall
};

/// What an algorithm asks of a situation.
struct Needs {
  BlockSizes sizes = BlockSizes::pairwise;  // at least this much is known
  bool commutative = false;
  bool even_ranks = false;
  bool separate_buffers = false;

  bool met_by(const Situation& situation) const {
    return situation.sizes <= sizes && (situation.commutative || !commutative) &&
           (situation.ranks % 2 == 0 || !even_ranks) && !(situation.in_place && separate_buffers);
  }
};

/// Serves any number of ranks from 1 up, and any root, within its `needs`.
struct Algorithm {
  Family family;
  std::string_view name;
  Task (*run)(Channel, Call, Parameters);
  std::string_view summary;
  std::string_view cost;  // p ranks, m bytes in all, b bytes per block, k radix, n segments
  Needs needs = {};
  Parameters defaults = {};
  bool has_direct_form = false;  // direct/direct.hpp sends the same messages without a coroutine
};

/// Each family that reduces has an algorithm of this name. They all give the same bits.
inline constexpr std::string_view fixed_order_name = "fixed_order";

/// An algorithm with all of its parameters filled in.
struct Choice {
  const Algorithm* algorithm = nullptr;
  Parameters parameters;

  Task run(const Channel& channel, const Call& call) const {
    return algorithm->run(channel, call, parameters);
  }

  bool operator==(const Choice&) const = default;
};

}  // namespace openhcoll
