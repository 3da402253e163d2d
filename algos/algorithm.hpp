#pragma once

#include <cstddef>
#include <string_view>

#include "algos/call.hpp"
#include "algos/collective.hpp"
#include "algos/port.hpp"
#include "algos/service.hpp"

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
  bool adjoining_blocks = false;  // of a reduce_scatter; its caller copies them together if need be

  bool met_by(const Situation& situation) const {
    return situation.sizes <= sizes && (situation.commutative || !commutative) &&
           (situation.ranks % 2 == 0 || !even_ranks) && !(situation.in_place && separate_buffers);
  }
};

/// Serves any number of ranks from 1 up, and any root, within its `needs`. It has a `body` or a
/// `run`. Only a body can take the fast path; a coroutine can wait for transfers in any order.
struct Algorithm {
  Family family;
  std::string_view name;
  void (*body)(Port&, const Call&, Parameters) = nullptr;
  Task (*run)(Channel, Call, Parameters) = nullptr;
  std::string_view summary;
  std::string_view cost;  // p ranks, m bytes in all, b bytes per block, k radix, n segments
  Needs needs = {};
  Parameters defaults = {};
  /// It favours close ranks, so between nodes it gets them numbered switch after switch.
  bool follows_switches = false;
  StartService* service = nullptr;  // without it, the algorithm must fall back on another
};

/// Runs `body(port, call)` on each segment of a reduction's vector.
void for_each_vector_segment(auto& port, const Call& call, Parameters parameters,
                             const auto& body) {
  port.for_each_segment(
      call.bytes, parameters.segment, call.reduction->element_bytes,
      [call, body](auto& segment_port, Block part) { body(segment_port, call.narrowed_to(part)); });
}

/// For a coroutine that hands a case to a body.
inline Task as_task(const Channel& channel, void (*body)(Port&, const Call&, Parameters),
                    const Call& call, Parameters parameters) {
  return as_task(channel, [&](Port& port) { body(port, call, parameters); });
}

/// Each family that reduces has an algorithm of this name. They all give the same bits.
inline constexpr std::string_view fixed_order_name = "fixed_order";

/// Stands for the host MPI's own collective in rules and plans. It is never run.
inline constexpr Algorithm host_algorithm{.name = "host"};

/// An algorithm with all of its parameters filled in.
struct Choice {
  const Algorithm* algorithm = nullptr;
  Parameters parameters;

  Task run(const Channel& channel, const Call& call) const {
    if (algorithm->body == nullptr) return algorithm->run(channel, call, parameters);
    return as_task(channel, algorithm->body, call, parameters);
  }
  /// As one step of a body.
  void run(Port& port, const RankGroup& group, const Call& call) const {
    port.among(group, [&](Port& step) {
      if (algorithm->body != nullptr) return algorithm->body(step, call, parameters);
      step.run_task([*this, call](const Channel& channel) { return run(channel, call); });
    });
  }

  bool operator==(const Choice&) const = default;
};

}  // namespace openhcoll
