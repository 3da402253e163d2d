// Moving a message down a tree from `call.root`, or up to it.
#pragma once

#include <memory>

#include "algos/algorithm.hpp"
#include "algos/patterns/cache.hpp"
#include "algos/patterns/trees.hpp"

namespace openhcoll::flat {

inline std::shared_ptr<const Tree> tree_of(const Channel& channel, const Call& call,
                                           TreeShape shape, int width) {
  return call.patterns->get(shape, channel.size(), channel.rank(), call.root, width);
}

/// A bcast: each segment goes on to the children while the next arrives.
Task pass_down(Channel channel, Call call, std::shared_ptr<const Tree> tree, std::size_t segment);
inline Task pass_down(const Channel& channel, const Call& call, TreeShape shape, int width,
                      std::size_t segment) {
  return pass_down(channel, call, tree_of(channel, call, shape, width), segment);
}

/// A reduce: each segment is combined with the children's and goes on to the parent. An ordered
/// tree keeps rank order.
Task combine_up(Channel channel, Call call, std::shared_ptr<const Tree> tree, std::size_t segment);
inline Task combine_up(const Channel& channel, const Call& call, TreeShape shape, int width,
                       std::size_t segment) {
  return combine_up(channel, call, tree_of(channel, call, shape, width), segment);
}

/// Which operand a message from `peer` is.
inline Side side_of(const Channel& channel, int peer) {
  return peer < channel.rank() ? Side::left : Side::right;
}

}  // namespace openhcoll::flat
