#include "runtime/buffers/staging.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/buffers/chunks.hpp"
#include "runtime/buffers/plain_call.hpp"

namespace openhcoll {
namespace {

/// A vector that grows from one element would take much of a short call's time.
template <typename T>
T& append(PooledVector<T>& list, T item) {
  if (list.empty()) list.reserve(8);
  return list.emplace_back(std::move(item));
}

/// One rank's block of a side that has a block for each.
Elements block_of(const openhcoll_buffer& buffer, Kind kind, int rank) {
  if (!has_counts(kind)) return Elements::of(buffer).part(rank * buffer.count, buffer.count);
  return {displaced(buffer.address, buffer.displacements[rank]), buffer.counts[rank],
          completed(has_types(kind) ? *buffer.types[rank] : *buffer.type)};
}

}  // namespace

std::size_t selection_bytes(const openhcoll_collective& collective, Membership me) {
  const openhcoll_buffer& receive = collective.receive;
  const Sides sides = sides_of(collective, me);
  if (me.is_inter()) return has_chunks(collective.kind) && sides.receive ? bytes_of(receive) : 0;
  switch (block_sizes_of(collective.kind)) {
    case BlockSizes::pairwise: return 0;
    case BlockSizes::known: {
      // One long block among short ones needs the algorithms for long blocks.
      const std::span counts(receive.counts, me.size);
      return std::max(std::reduce(counts.begin(), counts.end()) * receive.type->size / me.size,
                      std::ranges::max(counts) * receive.type->size / 8);
    }
    case BlockSizes::equal: break;
  }
  if (sides.send_blocks != 0 || (sides.send && !sides.receive)) return bytes_of(collective.send);
  return sides.receive ? bytes_of(receive) : 0;
}

Traits traits_of(const openhcoll_collective& collective, Form form) {
  const Family family = family_of(collective.kind);
  return {.commutative = !reduces(family) || collective.op != OPENHCOLL_HOST_OP_ORDERED,
          .in_place = family == Family::alltoall && collective.in_place != 0,
          .persistent = family == Family::neighbor && form == OPENHCOLL_PERSISTENT};
}

bool uses_device_memory(const openhcoll_collective& collective, Membership me) {
  if (!MemoryKind::any_loaded()) return false;
  const Sides sides = sides_of(collective, me);
  const Kind kind = collective.kind;
  const openhcoll_buffer& receive = collective.receive;
  if (reduces(family_of(kind)) && sides.receive) {
    const auto begins_on_device = [&](void* address) {
      return Elements{static_cast<std::byte*>(address), 1, completed(*receive.type)}.on_device();
    };
    return begins_on_device(receive.address) ||
           (collective.in_place == 0 && begins_on_device(collective.send.address));
  }
  const auto on_device = [&](const openhcoll_buffer& side, int blocks) {
    if (blocks == 0 || !has_counts(kind)) return Elements::of(side).on_device();
    for (int peer = 0; peer < blocks; ++peer) {
      if (block_of(side, kind, peer).on_device()) return true;
    }
    return false;
  };
  return (sides.send && on_device(collective.send, sides.send_blocks)) ||
         (sides.receive && on_device(receive, sides.receive_blocks));
}

Staging::Staging(const Host& host, Engine& engine, const openhcoll_collective& collective,
                 Membership me)
    : host_(host),
      kind_(collective.kind),
      ranks_(me.size),
      rank_(me.rank),
      is_inter_(me.is_inter()),
      sides_(sides_of(collective, me)),
      may_use_view_(!reduces(family_of(kind_))) {
  const Family family = family_of(kind_);
  if (has_root(family)) call_.root = collective.root;
  if (reduces(family) && sides_.receive) {
    call_.reduction = is_host_op(collective.op)
                          ? &user_op_.emplace(host, &engine, collective).reduction()
                          : builtin_reduction(collective.op, *collective.receive.type);
  }
  if (me.is_inter()) {
    stage_between_groups(collective);
    return;
  }
  switch (family) {
    case Family::barrier: break;
    case Family::neighbor: stage_neighbors(collective); break;
    case Family::bcast:
      call_.bytes = bytes_of(collective.receive);
      call_.receive = bytes_for(Elements::of(collective.receive),
                                rank_ == call_.root ? Use::read : Use::written);
      break;
    case Family::reduce:
    case Family::allreduce:
    case Family::scan: stage_reduction(collective); break;
    case Family::reduce_scatter: stage_reduce_scatter(collective); break;
    case Family::gather:
    case Family::allgather: stage_gather(collective); break;
    case Family::scatter: stage_scatter(collective); break;
    case Family::alltoall: stage_alltoall(collective); break;
  }
}

Engine::Demands Staging::demands() const {
  // A side has as many blocks as its list, if it has one. In place, both sides have the same.
  const auto largest = [](const Blocks& blocks, const ScratchArray<Block>& list) {
    return blocks.largest(static_cast<int>(list.size()));
  };
  return {.longest_block = std::max({call_.bytes, largest(call_.send_blocks, send_list_),
                                     largest(call_.receive_blocks, receive_list_)}),
          .calls_host = calls_host()};
}

std::byte* Staging::bytes_for(const Elements& elements, Use use) {
  if (elements.usable_in_place()) return elements.first_byte();
  packed_bytes_ += elements.bytes();
  if (may_use_view_ && packed_bytes_ > most_packed_whole && elements.packs_without_host()) {
    if (!view_) view_ = PackedView::create();
    if (view_) return view_->add(elements.placement());
  }
  return stage(elements, use, new_scratch(elements.bytes()));
}

std::byte* Staging::stage(const Elements& elements, Use use, std::byte* packed) {
  // Where a block may be shorter than its place, the rest must come back as it was.
  const bool may_stay_unwritten = block_sizes_of(kind_) == BlockSizes::pairwise;
  if (use != Use::written || may_stay_unwritten) append(to_pack_, Stage{elements, packed});
  if (use != Use::read) append(to_unpack_, Stage{elements, packed});
  return packed;
}

std::byte* Staging::new_scratch(std::size_t bytes) {
  return append(scratch_, Scratch(bytes)).data();
}

Staging::StagedBlocks Staging::blocks_for(const openhcoll_buffer& buffer, int count, Use use,
                                          Use use_of_own, ScratchArray<Block>& list,
                                          const int* neighbors) {
  // The block of a missing neighbour is the program's, and need not even exist.
  const auto is_missing = [](int neighbor) { return neighbor == OPENHCOLL_NO_RANK; };
  const bool lacks_some =
      neighbors != nullptr && std::any_of(neighbors, neighbors + count, is_missing);
  if (!has_counts(kind_) && !lacks_some) {
    const Elements all = Elements::of(buffer).part(0, count * buffer.count);
    std::byte* base = bytes_for(all, use);
    if (use_of_own != use && base != all.first_byte() && !is_view(base)) {
      stage(block_of(buffer, kind_, rank_), Use::read, base + rank_ * bytes_of(buffer));
    }
    return {base, Blocks::equal(bytes_of(buffer))};
  }
  // Offsets reach wherever a block's bytes are, in the user's buffer or in scratch.
  const auto base = reinterpret_cast<std::intptr_t>(buffer.address);
  list = ScratchArray<Block>(count);
  for (int rank = 0; rank < count; ++rank) {
    list[rank] = {};
    if (lacks_some && is_missing(neighbors[rank])) continue;
    const Elements block = block_of(buffer, kind_, rank);
    const std::byte* bytes = bytes_for(block, rank == rank_ ? use_of_own : use);
    list[rank] = {reinterpret_cast<std::intptr_t>(bytes) - base, block.bytes()};
  }
  return {static_cast<std::byte*>(buffer.address), Blocks::listed(list.items())};
}

/// MPI wants a rank's two descriptions of its own block to agree, but the MPIs accept a larger
/// receive count for it. Only this rank can tell, so it cannot refuse the call.
/// The same goes for one buffer on both sides, where the own block lies on that of rank 0.
std::byte* Staging::own_block_for(const Elements& elements, Use use, std::size_t bytes,
                                  const StagedBlocks& blocks) {
  const bool is_aliased = rank_ != 0 && bytes != 0 &&
                          elements.first_byte() == blocks.blocks[0].in(blocks.base).data() &&
                          blocks.blocks[0].bytes != 0;
  if (elements.bytes() == bytes && !is_aliased) return bytes_for(elements, use);
  truncates_own_block_ = use == Use::read ? elements.bytes() > bytes : elements.bytes() < bytes;
  std::byte* packed = new_scratch(std::max(elements.bytes(), bytes));
  std::fill_n(packed, bytes, std::byte{});
  if (use == Use::read || elements.bytes() < bytes) return stage(elements, use, packed);
  return stage(elements.part(0, static_cast<std::int64_t>(bytes) / elements.type.size), use,
               packed);
}

void Staging::stage_reduction(const openhcoll_collective& collective) {
  const Elements result = Elements::of(collective.receive);
  Elements input = result;
  if (collective.in_place == 0) input.address = static_cast<std::byte*>(collective.send.address);

  call_.bytes = result.bytes();
  call_.exclusive = kind_ == OPENHCOLL_EXSCAN;
  std::byte* input_bytes = bytes_for(input, Use::read);
  call_.send = input_bytes;
  if (kind_ == OPENHCOLL_REDUCE && rank_ != call_.root) return;
  if (call_.exclusive && rank_ == 0) {
    call_.receive = input_bytes;  // never written, and the user's buffer may be null
  } else if (result.usable_in_place()) {
    call_.receive = result.first_byte();
  } else {
    const bool input_is_staged = input_bytes != input.first_byte();
    call_.receive =
        stage(result, Use::written, input_is_staged ? input_bytes : new_scratch(result.bytes()));
  }
}

void Staging::stage_reduce_scatter(const openhcoll_collective& collective) {
  const openhcoll_buffer& receive = collective.receive;
  Elements result = Elements::of(receive);
  Elements input = result.part(0, ranks_ * receive.count);
  if (collective.in_place == 0) input.address = static_cast<std::byte*>(collective.send.address);

  if (has_counts(kind_)) {
    send_list_ = ScratchArray<Block>(ranks_);
    input.count = 0;
    for (int rank = 0; rank < ranks_; ++rank) {
      send_list_[rank] = {input.count * input.type.size,
                          static_cast<std::size_t>(receive.counts[rank] * input.type.size)};
      input.count += receive.counts[rank];
    }
    result.count = receive.counts[rank_];
  }
  call_.send_blocks =
      has_counts(kind_) ? Blocks::listed(send_list_.items()) : Blocks::equal(result.bytes());

  may_use_view_ = input.bytes() > chunk_bytes;  // see run_in_columns
  std::byte* input_bytes = bytes_for(input, Use::read);
  call_.send = input_bytes;
  call_.bytes = result.bytes();
  if (is_inter_ || (may_use_view_ && to_pack_.empty())) {
    call_.in_place = collective.in_place != 0;
    call_.receive = bytes_for(result, Use::written);
  } else if (input_bytes != input.first_byte() || (collective.in_place != 0 && rank_ == 0)) {
    call_.receive = stage(result, Use::written, call_.send_blocks[rank_].in(input_bytes).data());
  } else if (collective.in_place != 0) {
    // Not in this rank's own block: programs count on the input behind the result staying as it is.
    call_.receive = stage(result, Use::written, new_scratch(result.bytes()));
  } else {
    call_.receive = bytes_for(result, Use::written);
  }
}

void Staging::stage_gather(const openhcoll_collective& collective) {
  if (!sides_.receive) {
    call_.bytes = bytes_of(collective.send);
    call_.send = bytes_for(Elements::of(collective.send), Use::read);
    call_.receive_blocks = Blocks::equal(call_.bytes);
    return;
  }
  const bool in_place = collective.in_place != 0;
  const StagedBlocks side = blocks_for(collective.receive, ranks_, Use::written,
                                       in_place ? Use::both : Use::written, receive_list_);
  call_.receive = side.base;
  call_.receive_blocks = side.blocks;
  if (!in_place && kind_ == OPENHCOLL_GATHERV) {  // the rest of a larger place stays as it is
    receive_list_[rank_].bytes = std::min(receive_list_[rank_].bytes, bytes_of(collective.send));
  }
  call_.bytes = side.blocks[rank_].bytes;
  call_.send = in_place
                   ? call_.block_from(rank_).data()
                   : own_block_for(Elements::of(collective.send), Use::read, call_.bytes, side);
}

void Staging::stage_scatter(const openhcoll_collective& collective) {
  if (rank_ != call_.root) {
    call_.bytes = bytes_of(collective.receive);
    call_.receive = bytes_for(Elements::of(collective.receive), Use::written);
    call_.send_blocks = Blocks::equal(call_.bytes);
    return;
  }
  const StagedBlocks side = blocks_for(collective.send, ranks_, Use::read, Use::read, send_list_);
  call_.send = side.base;
  call_.send_blocks = side.blocks;
  call_.bytes = side.blocks[rank_].bytes;
  call_.receive = collective.in_place != 0 ? side.blocks[rank_].in(side.base).data()
                                           : own_block_for(Elements::of(collective.receive),
                                                           Use::written, call_.bytes, side);
}

void Staging::stage_alltoall(const openhcoll_collective& collective) {
  call_.in_place = collective.in_place != 0;
  const Use use = call_.in_place ? Use::both : Use::written;
  const StagedBlocks incoming = blocks_for(collective.receive, ranks_, use, use, receive_list_);
  const StagedBlocks outgoing =
      call_.in_place ? incoming
                     : blocks_for(collective.send, ranks_, Use::read, Use::read, send_list_);
  call_.send = outgoing.base;
  call_.send_blocks = outgoing.blocks;
  call_.receive = incoming.base;
  call_.receive_blocks = incoming.blocks;
  if (outgoing.blocks[rank_].bytes > incoming.blocks[rank_].bytes) {
    truncates_own_block_ = true;
    send_list_[rank_].bytes = incoming.blocks[rank_].bytes;
  }
}

/// For a call in which no rank has a block of its own.
void Staging::stage_each_side(const openhcoll_collective& collective) {
  if (sides_.send_blocks != 0) {
    const StagedBlocks side = blocks_for(collective.send, sides_.send_blocks, Use::read, Use::read,
                                         send_list_, neighbors_.destinations);
    call_.send = side.base;
    call_.send_blocks = side.blocks;
  } else if (sides_.send) {
    call_.bytes = bytes_of(collective.send);
    call_.send = bytes_for(Elements::of(collective.send), Use::read);
    call_.send_blocks = Blocks::strided(call_.bytes, 0);
  }
  if (sides_.receive_blocks != 0) {
    const StagedBlocks side = blocks_for(collective.receive, sides_.receive_blocks, Use::written,
                                         Use::written, receive_list_, neighbors_.sources);
    call_.receive = side.base;
    call_.receive_blocks = side.blocks;
  } else if (sides_.receive) {
    const bool is_bcasts_root = kind_ == OPENHCOLL_BCAST && call_.root == OPENHCOLL_ROOT;
    call_.bytes = bytes_of(collective.receive);
    call_.receive =
        bytes_for(Elements::of(collective.receive), is_bcasts_root ? Use::read : Use::written);
  }
}

void Staging::stage_neighbors(const openhcoll_collective& collective) {
  neighbors_ = *collective.neighbors;
  neighbor_ranks_ = ScratchArray<int>(neighbors_.source_count + neighbors_.destination_count);
  int* const destinations =
      std::copy_n(neighbors_.sources, neighbors_.source_count, neighbor_ranks_.data());
  std::copy_n(neighbors_.destinations, neighbors_.destination_count, destinations);
  neighbors_.sources = neighbor_ranks_.data();
  neighbors_.destinations = destinations;

  call_.neighbors = &neighbors_;
  call_.sends_empty_blocks = has_counts(kind_);
  stage_each_side(collective);
  truncates_own_block_ = !own_neighbor_blocks_fit(call_, rank_);
}

void Staging::stage_between_groups(const openhcoll_collective& collective) {
  const Family family = family_of(kind_);
  if (!reduces(family) || !sides_.receive) return stage_each_side(collective);
  if (family == Family::reduce_scatter) return stage_reduce_scatter(collective);
  const Elements result = Elements::of(collective.receive);
  Elements input = result;
  input.address = static_cast<std::byte*>(collective.send.address);
  const bool is_root = family == Family::reduce && call_.root == OPENHCOLL_ROOT;
  call_.bytes = result.bytes();
  if (!is_root) call_.send = bytes_for(input, Use::read);
  if (is_root || family == Family::allreduce) call_.receive = bytes_for(result, Use::written);
}

}  // namespace openhcoll
