#pragma once

#include <algorithm>

#include "algos/call.hpp"
#include "runtime/buffers/arguments.hpp"
#include "runtime/buffers/datatype.hpp"
#include "runtime/buffers/short_packing.hpp"

namespace openhcoll {

/// Whether each block that a rank sends to itself as a neighbour fits its place.
inline bool own_neighbor_blocks_fit(const Call& call, int rank) {
  bool fit = true;
  for_each_own_block(*call.neighbors, rank, [&](int sent, int received) {
    fit &= call.send_blocks[sent].bytes <= call.receive_blocks[received].bytes;
  });
  return fit;
}

/// Turns an unchecked collective into a Call, if it is short and needs no staging: its data lies in
/// runs of bytes or is taken by `packing`, and its op is built in or `user_op`. It checks just
/// enough to recognise that.
/// Whatever else there is, right or wrong, is left to `check_collective` and Staging.
///
/// `Room` has `blocks(side, ranks)` for a list of blocks, and `bytes(size)` for scratch.
template <Kind kind, typename Room>
class PlainCall {
 public:
  /// `least` is not 0. Only uneven blocks may be shorter than that, and none may reach `limit`.
  /// `packing` may be null.
  PlainCall(const openhcoll_collective& collective, int ranks, int rank, std::size_t least,
            std::size_t limit, const Reduction* const& user_op, Room& room, ShortPacking* packing)
      : given_(collective),
        ranks_(ranks),
        rank_(rank),
        least_(least),
        limit_(limit),
        user_op_(user_op),
        room_(room),
        packing_(packing) {}

  /// False if the collective is not plain, or moves nothing.
  bool describe(Call& call) {
    if constexpr (has_root(family)) {
      call.root = given_.root;
      if (static_cast<unsigned>(call.root) >= static_cast<unsigned>(ranks_)) return false;
      if (in_place() && call.root != rank_) return false;
    }
    if constexpr (family == Family::barrier) {
      return true;
    } else if constexpr (family == Family::bcast) {
      return set_run(given_.receive, call.receive, call.bytes);
    } else if constexpr (family == Family::reduce_scatter) {
      return describe_reduce_scatter(call);
    } else if constexpr (reduces(family)) {
      call.exclusive = kind == OPENHCOLL_EXSCAN;
      return set_run(given_.receive, call.receive, call.bytes) && set_reduction(call);
    } else if constexpr (family == Family::alltoall) {
      return describe_alltoall(call);
    } else if constexpr (family == Family::neighbor) {
      return describe_neighbors(call);
    } else if constexpr (family == Family::scatter) {
      return describe_blocks(call, given_.receive, call.receive, given_.send, call.send,
                             call.send_blocks);
    } else {
      return describe_blocks(call, given_.send, call.send, given_.receive, call.receive,
                             call.receive_blocks);
    }
  }

  /// If not null, where the call's output must be copied after the collective.
  std::byte* final_place() const { return final_place_; }

 private:
  static constexpr Family family = family_of(kind);

  bool in_place() const { return given_.in_place != 0; }

  static bool is_given(const openhcoll_datatype* type) {
    return type != nullptr && type->struct_size >= least_size_of<openhcoll_datatype>;
  }
  static bool is_dense(const openhcoll_datatype* type) {
    return is_given(type) && type->dense != 0;
  }
  /// Whether any number of elements are one run of bytes.
  static bool has_no_gaps(const openhcoll_datatype* type) {
    return is_dense(type) && type->extent == type->size;
  }
  static std::byte* first_byte(const void* address, const openhcoll_datatype* type) {
    return displaced(address, type->data_offset);
  }

  /// False if the product could overflow, or a factor is negative.
  static bool measure(const openhcoll_datatype& type, std::int64_t count, std::size_t& bytes) {
    bytes = static_cast<std::size_t>(count) * static_cast<std::size_t>(type.size);
    return (count | type.size) >> 31 == 0;
  }
  bool is_in_range(std::size_t bytes) const {
    return (has_counts(kind) || bytes >= least_) && bytes < limit_;
  }

  bool may_pack(const openhcoll_datatype* type) const {
    return !reduces(family) && packing_ != nullptr && !in_place() && is_given(type);
  }
  /// Null if the elements cannot be packed.
  std::byte* packed(const openhcoll_buffer& side, std::ptrdiff_t displacement, std::int64_t count,
                    const openhcoll_datatype& type) const {
    const bool is_read = &side == &given_.send || (family == Family::bcast && given_.root == rank_);
    // Where a block may be shorter than its place, the rest must come back as it was.
    const Use written = block_sizes_of(kind) == BlockSizes::pairwise ? Use::both : Use::written;
    return packing_->bytes_for({displaced(side.address, displacement), count, completed(type)},
                               is_read ? Use::read : written);
  }

  /// For a side with one message.
  template <typename Byte>
  bool find_run(const openhcoll_buffer& side, Byte*& first, std::size_t& bytes) const {
    if (!is_dense(side.type) || !is_contiguous(*side.type, side.count)) {
      if (!may_pack(side.type) || !measure(*side.type, side.count, bytes) || !is_in_range(bytes))
        return false;
      first = packed(side, 0, side.count, *side.type);
      return first != nullptr;
    }
    first = first_byte(side.address, side.type);
    return measure(*side.type, side.count, bytes);
  }
  template <typename Byte>
  bool set_run(const openhcoll_buffer& side, Byte*& first, std::size_t& bytes) const {
    return find_run(side, first, bytes) && is_in_range(bytes);
  }

  bool set_reduction(Call& call) const {
    const openhcoll_datatype* type = given_.receive.type;
    call.reduction = builtin_reduction(given_.op, *type);
    if (call.reduction == nullptr) [[unlikely]]
      call.reduction = user_op_;
    call.send = in_place() ? call.receive : first_byte(given_.send.address, type);
    return call.reduction != nullptr;
  }

  /// For a side with a block for each of `peers`. Offsets count from `base`.
  template <typename Byte>
  bool set_blocks(const openhcoll_buffer& side, Byte*& base, Blocks& blocks, int peers) {
    if (!has_types(kind) && !has_no_gaps(side.type) && !may_pack(side.type)) return false;
    if (has_counts(kind)) return list_blocks(side, base, blocks, peers);
    std::size_t bytes = 0;
    if (!measure(*side.type, side.count, bytes) || !is_in_range(bytes)) return false;
    blocks = Blocks::equal(bytes);
    base = first_byte(side.address, side.type);
    if (has_no_gaps(side.type)) return true;
    for (int peer = 0; peer < peers; ++peer) {
      if (is_missing_neighbor(side, peer)) return false;
    }
    base = packed(side, 0, side.count * peers, *side.type);
    return base != nullptr;
  }

  /// The block of such a one is the program's, and need not even exist.
  bool is_missing_neighbor(const openhcoll_buffer& side, int index) const {
    if (family != Family::neighbor) return false;
    const Neighbors& neighbors = *given_.neighbors;
    return (&side == &given_.send ? neighbors.destinations : neighbors.sources)[index] ==
           OPENHCOLL_NO_RANK;
  }

  template <typename Byte>
  bool list_blocks(const openhcoll_buffer& side, Byte*& base, Blocks& blocks, int peers) {
    constexpr bool adjoins = family == Family::reduce_scatter;
    if (side.counts == nullptr || (!adjoins && side.displacements == nullptr)) return false;
    if (has_types(kind) && side.types == nullptr) return false;
    const std::span<Block> list = room_.blocks(&side == &given_.send ? 0 : 1, peers);
    std::ptrdiff_t total = 0;
    for (int rank = 0; rank < peers; ++rank) {
      const openhcoll_datatype* type = has_types(kind) ? side.types[rank] : side.type;
      const bool has_gaps = !has_no_gaps(type);
      if (has_gaps && !may_pack(type)) return false;
      std::size_t bytes = 0;
      if (!measure(*type, side.counts[rank], bytes) || !is_in_range(bytes)) return false;
      list[rank] = {adjoins ? total : side.displacements[rank] + type->data_offset, bytes};
      if (has_gaps && bytes != 0 && !is_missing_neighbor(side, rank)) {
        const std::byte* place = packed(side, side.displacements[rank], side.counts[rank], *type);
        if (place == nullptr) return false;
        list[rank].offset =
            reinterpret_cast<std::intptr_t>(place) - reinterpret_cast<std::intptr_t>(side.address);
      }
      total += static_cast<std::ptrdiff_t>(bytes);
    }
    base = adjoins ? first_byte(side.address, side.type) : static_cast<std::byte*>(side.address);
    blocks = Blocks::listed(list);
    return total != 0;
  }

  /// Gather, allgather and scatter: this rank's own block on one side, and all blocks on the other.
  template <typename OwnByte, typename Byte>
  bool describe_blocks(Call& call, const openhcoll_buffer& own_side, OwnByte*& own,
                       const openhcoll_buffer& block_side, Byte*& base, Blocks& blocks) {
    const Sides sides = sides_of(kind, in_place(), call.root == rank_, 1);
    if (sides.send_blocks + sides.receive_blocks == 0) {
      if (!set_run(own_side, own, call.bytes)) return false;
      blocks = Blocks::equal(call.bytes);
      return true;
    }
    if (!set_blocks(block_side, base, blocks, ranks_)) return false;
    if (in_place()) {
      own = displaced(base, blocks[rank_].offset);
      call.bytes = blocks[rank_].bytes;
      return true;
    }
    return find_run(own_side, own, call.bytes) && call.bytes == blocks[rank_].bytes &&
           (rank_ == 0 || own != blocks[0].in(base).data());  // see Staging::own_block_for
  }

  bool describe_alltoall(Call& call) {
    call.in_place = in_place();
    if (!set_blocks(given_.receive, call.receive, call.receive_blocks, ranks_)) return false;
    call.send = call.receive;
    call.send_blocks = call.receive_blocks;
    return in_place() || (set_blocks(given_.send, call.send, call.send_blocks, ranks_) &&
                          call.send_blocks[rank_].bytes == call.receive_blocks[rank_].bytes);
  }

  bool describe_neighbors(Call& call) {
    if (fault_in_neighbors(given_, ranks_, rank_) != nullptr) return false;
    call.neighbors = given_.neighbors;
    call.sends_empty_blocks = has_counts(kind);
    const Sides sides = sides_of(kind, *call.neighbors);
    if (sides.receive &&
        !set_blocks(given_.receive, call.receive, call.receive_blocks, sides.receive_blocks))
      return false;
    if (sides.send_blocks != 0) {
      if (!set_blocks(given_.send, call.send, call.send_blocks, sides.send_blocks)) return false;
    } else if (sides.send) {
      if (!set_run(given_.send, call.send, call.bytes)) return false;
      call.send_blocks = Blocks::strided(call.bytes, 0);
    }
    return own_neighbor_blocks_fit(call, rank_);
  }

  bool describe_reduce_scatter(Call& call) {
    if (!set_blocks(given_.receive, call.receive, call.send_blocks, ranks_) || !set_reduction(call))
      return false;
    call.bytes = call.send_blocks[rank_].bytes;
    // In place, the result would overwrite input that is still to be sent.
    if (in_place() && rank_ != 0)
      final_place_ = std::exchange(call.receive, room_.bytes(call.bytes));
    return true;
  }

  const openhcoll_collective& given_;
  int ranks_;
  int rank_;
  std::size_t least_;
  std::size_t limit_;
  const Reduction* const& user_op_;  // a reference, so that other calls never load it
  Room& room_;
  ShortPacking* packing_;
  std::byte* final_place_ = nullptr;
};

}  // namespace openhcoll
