// The way from the C API to the direct path. It takes only plain cases, and checks just enough to
// recognise them: whatever else there is, right or wrong, goes the long way.
#pragma once

#include <algorithm>

#include "algos/collective.hpp"
#include "algos/node/direct.hpp"
#include "runtime/datatype.hpp"

namespace openhcoll::shortcut {

using node::Direct;

/// Whether any number of elements of the type are one run of bytes.
inline bool is_plain(const openhcoll_datatype* type) {
  return type != nullptr && type->struct_size >= sizeof *type && type->dense != 0 &&
         type->extent == type->size;
}

/// `count` elements as bytes; empty if they are not plain, or not below `limit`.
inline Bytes short_run(const openhcoll_buffer& buffer, std::int64_t count, std::size_t limit) {
  if (!is_plain(buffer.type)) return {};
  const auto size = static_cast<std::size_t>(buffer.type->size);
  const auto elements = static_cast<std::size_t>(count);
  if (elements >= limit || size >= limit || elements * size >= limit) return {};
  return {displaced(buffer.address, buffer.type->data_offset), elements * size};
}
inline Bytes short_run(const openhcoll_buffer& buffer, std::size_t limit) {
  return short_run(buffer, buffer.count, limit);
}

inline bool is_rank(const Direct& direct, int root) {
  return static_cast<unsigned>(root) < static_cast<unsigned>(direct.size());
}

template <Kind kind>
bool reduction(Direct& direct, Tag tag, const openhcoll_collective& call, std::size_t limit) {
  const Bytes result = short_run(call.receive, limit);
  if (result.empty()) return false;
  const Reduction* op = builtin_reduction(call.op, *call.receive.type);
  if (op == nullptr) return false;
  const ConstBytes input =
      call.in_place != 0
          ? result
          : Bytes(displaced(call.send.address, call.receive.type->data_offset), result.size());
  if constexpr (kind == OPENHCOLL_ALLREDUCE) {
    return direct.allreduce(tag, input, result.data(), *op);
  } else if constexpr (kind == OPENHCOLL_REDUCE) {
    return is_rank(direct, call.root) && (call.in_place == 0 || call.root == direct.rank()) &&
           direct.reduce(tag, input, result.data(), *op, call.root);
  } else {
    return call.in_place == 0 && direct.reduce_scatter(tag, input.data(), result, *op);
  }
}

/// The two sides of a gather, allgather or scatter on a rank that has both. `own` is empty if the
/// case is not plain.
struct OwnAndBlocks {
  Bytes own;
  std::byte* blocks;
};
inline OwnAndBlocks both_sides(const Direct& direct, const openhcoll_buffer& own_side,
                               const openhcoll_buffer& block_side, bool in_place,
                               std::size_t limit) {
  const Bytes first = short_run(block_side, limit);
  const Bytes own = in_place ? Direct::equal_blocks(first.data(), first.size())(direct.rank())
                             : short_run(own_side, limit);
  return {own.size() == first.size() ? own : Bytes(), first.data()};
}

inline OwnAndBlocks rooted_sides(const Direct& direct, const openhcoll_collective& call,
                                 const openhcoll_buffer& own_side,
                                 const openhcoll_buffer& block_side, std::size_t limit) {
  if (call.root == direct.rank()) {
    return both_sides(direct, own_side, block_side, call.in_place != 0, limit);
  }
  if (!is_rank(direct, call.root) || call.in_place != 0) return {};
  return {short_run(own_side, limit), nullptr};
}

inline bool alltoall(Direct& direct, Tag tag, const openhcoll_collective& call, std::size_t limit) {
  if (call.in_place != 0) return false;
  const ConstBytes out = short_run(call.send, limit);
  const Bytes in = short_run(call.receive, limit);
  return !out.empty() && out.size() == in.size() &&
         direct.alltoall(tag, Direct::equal_blocks(out.data(), out.size()),
                         Direct::equal_blocks(in.data(), in.size()), out.size());
}

inline bool alltoallv(Direct& direct, Tag tag, const openhcoll_collective& call,
                      std::size_t limit) {
  if (call.in_place != 0) return false;
  std::size_t longest = 0;
  for (const openhcoll_buffer* side : {&call.send, &call.receive}) {
    if (side->counts == nullptr || side->displacements == nullptr) return false;
    std::size_t most = 0;  // unsigned, so that a negative count is too long
    for (int rank = 0; rank < direct.size(); ++rank) {
      most = std::max(most, static_cast<std::size_t>(side->counts[rank]));
    }
    const Bytes run = short_run(*side, static_cast<std::int64_t>(most), limit);
    if (run.empty()) return false;
    longest = std::max(longest, run.size());
  }
  const auto blocks_of = [](const openhcoll_buffer& side) {
    return [&side](int rank) {
      return Bytes(displaced(side.address, side.displacements[rank] + side.type->data_offset),
                   side.counts[rank] * side.type->size);
    };
  };
  const auto out = blocks_of(call.send);
  const auto in = blocks_of(call.receive);
  return out(direct.rank()).size() == in(direct.rank()).size() &&
         direct.alltoall(tag, out, in, longest);
}

/// Runs the call and returns true, or does nothing. Its blocks must be below `limit` bytes.
[[gnu::always_inline]] inline bool try_run(Direct& direct, Tag tag,
                                           const openhcoll_collective& call, std::size_t limit) {
  switch (call.kind) {
    case OPENHCOLL_BARRIER: return direct.barrier(tag);
    case OPENHCOLL_BCAST: {
      const Bytes buffer = short_run(call.receive, limit);
      return !buffer.empty() && is_rank(direct, call.root) && direct.bcast(tag, buffer, call.root);
    }
    case OPENHCOLL_REDUCE: return reduction<OPENHCOLL_REDUCE>(direct, tag, call, limit);
    case OPENHCOLL_ALLREDUCE: return reduction<OPENHCOLL_ALLREDUCE>(direct, tag, call, limit);
    case OPENHCOLL_REDUCE_SCATTER_BLOCK:
      return reduction<OPENHCOLL_REDUCE_SCATTER_BLOCK>(direct, tag, call, limit);
    case OPENHCOLL_GATHER: {
      const auto [own, blocks] = rooted_sides(direct, call, call.send, call.receive, limit);
      return !own.empty() && direct.gather(tag, own, blocks, call.root);
    }
    case OPENHCOLL_SCATTER: {
      const auto [own, blocks] = rooted_sides(direct, call, call.receive, call.send, limit);
      return !own.empty() && direct.scatter(tag, blocks, own, call.root);
    }
    case OPENHCOLL_ALLGATHER: {
      const auto [own, blocks] =
          both_sides(direct, call.send, call.receive, call.in_place != 0, limit);
      return !own.empty() && direct.allgather(tag, own, blocks);
    }
    case OPENHCOLL_ALLTOALL: return alltoall(direct, tag, call, limit);
    case OPENHCOLL_ALLTOALLV: return alltoallv(direct, tag, call, limit);
    default: return false;
  }
}

}  // namespace openhcoll::shortcut
