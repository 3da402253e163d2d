#include "progress/transport/shm/outbox.hpp"

#include <algorithm>
#include <utility>

#include "kernels/sweep.hpp"

namespace openhcoll::shm {
namespace {

constexpr std::size_t warm_slots = 4;

CellKind signal_for(std::size_t piece_bytes, ConstBytes rest) {
  return piece_bytes == rest.size() ? CellKind::last_piece : CellKind::piece;
}

}  // namespace

Outbox::Outbox(std::byte* memory, const RegionLayout& layout, int me)
    : region_(layout.region(memory, me)),
      connections_(layout.ranks()),
      reserve_bytes_(layout.reserve_bytes()),
      slot_writer_(layout.short_slots().count + layout.long_slots().count),
      migrating_slot_writer_(layout.migrating_slots().count) {
  for (int peer = 0; peer < layout.ranks(); ++peer) {
    Link& link = layout.link(memory, me, peer);
    connections_[peer].ring = RingWriter(link.cells, layout.link(memory, peer, me).consumer_index);
    connections_[peer].collected = connections_[peer].ring.published();
    connections_[peer].reserve_offset = static_cast<std::ptrdiff_t>(layout.reserve_offset(peer));
  }
  const auto fill = [](Pool& pool, const SlotRange& range) {
    pool.capacity = range.capacity;
    for (int i = range.count - 1; i >= 0; --i) {
      pool.slots.push_back({&pool, range.offset + i * range.stride()});
    }
    for (Slot& slot : pool.slots) pool.free.push_back(&slot);
  };
  fill(pools_[0], layout.short_slots());
  fill(pools_[1], layout.long_slots());

  const SlotRange migrating = layout.migrating_slots();
  migrating_slots_.reserve(static_cast<std::size_t>(migrating.count) * layout.ranks());
  for (int i = 0; i < migrating.count; ++i)
    keep_slot(region_ + migrating.offset + i * migrating.stride());
}

void Outbox::rotate_long_slots(std::size_t preferred_bytes) {
  Pool& pool = pools_[1];
  pool.rotates = true;
  for (std::size_t i = 0; i < pool.slots.size(); ++i) {
    pool.slots[i].is_preferred = i * pool.capacity < preferred_bytes;
  }
}

std::optional<std::size_t> Outbox::post_piece(Peers to, Tag tag, ConstBytes message,
                                              std::size_t from) {
  ConstBytes rest = message.subspan(from);
  std::array<std::byte, Cell::inline_bytes> packed;  // a cell cannot be filled from a view
  if (is_view(rest.data()) && rest.size() <= packed.size()) {
    copy_bytes(packed.data(), rest);
    rest = std::span(packed).first(rest.size());
  }
  const std::size_t bytes = std::min(rest.size(), longest_piece());
  if (!has_room(to, bytes)) return post_in_reserves(to, tag, rest);
  if (message.size() > longest_piece() && pools_[1].rotates) put_preferred_slot_first(to);
  post(to, tag, signal_for(bytes, rest), rest.first(bytes));
  return bytes;
}

bool Outbox::post_eager_pieces(Peers to, Tag tag, ConstBytes message) {
  if (message.size() <= longest_piece()) return post_eager(to, tag, message);
  const std::size_t pieces = divide_up(message.size(), longest_piece());
  const auto all_fit = [&] {
    const auto can_take_all = [&](int peer) {
      const Connection& connection = connections_[peer];
      return !connection.congested && connection.in_flight() + pieces <= ring_cells;
    };
    return pools_[1].free.size() >= pieces && std::ranges::all_of(to, can_take_all);
  };
  if (!all_fit()) {
    for (const int peer : to) collect(peer);
    collect_all();
  }
  if (!all_fit() || !has_room(to, message.size() % longest_piece())) return false;
  for (std::size_t from = 0; from < message.size(); from += longest_piece())
    post_piece(to, tag, message, from);
  return true;
}

void Outbox::put_preferred_slot_first(Peers to) {
  std::vector<Slot*>& free = pools_[1].free;
  if (std::ranges::none_of(free, &Slot::is_preferred)) {
    for (const int peer : to) collect(peer);
  }
  const auto slot = std::ranges::find_if(free, &Slot::is_preferred);
  if (slot != free.end()) std::rotate(free.begin(), slot, slot + 1);
}

bool Outbox::can_send_eager_after_collecting(Peers to, std::size_t bytes) {
  return has_room(to, bytes) && !any_congested(to);
}

std::size_t Outbox::Slot::place_for(std::size_t bytes) const {
  return offset + (next_offset + bytes <= pool->capacity ? next_offset : 0);
}

void Outbox::post_in_slot(Pool& pool, Peers to, Tag tag, CellKind kind, ConstBytes payload) {
  if (to.empty()) return;
  if (to.size() == 1 && !migrating_slots_.empty() && connections_[to[0]].takes_migrating_slots)
    return post_in_migrating_slot(connections_[to[0]], tag, kind, payload);
  // Freeing early keeps long payloads within a few slots.
  if (&pool == &pools_[1] && !pool.rotates && pool.slots.size() - pool.free.size() >= warm_slots) {
    for (const int peer : to) collect(peer);
  }
  Slot& slot = **pool.next_free();
  pool.free.erase(pool.next_free());
  slot.readers = static_cast<int>(to.size());
  const std::size_t place = slot.place_for(payload.size());
  if (pool.rotates)
    slot.next_offset = round_up(place - slot.offset + payload.size(), 2 * cache_line);
  slot_writer_.write(region_ + slot.offset, place - slot.offset, payload);
  for (const int peer : to) {
    Connection& connection = connections_[peer];
    connection.slot_of_cell[connection.ring.published() % ring_cells] = &slot;
    ++connection.slots_held;
    connection.ring.publish_place(tag, {kind, payload.size()},
                                  {static_cast<std::ptrdiff_t>(place)});
  }
}

void Outbox::post_in_migrating_slot(Connection& to, Tag tag, CellKind kind, ConstBytes payload) {
  std::byte* const slot = migrating_slots_.back();
  migrating_slots_.pop_back();
  migrating_slot_writer_.write(slot, 0, payload);
  to.ring.publish_place(tag, {kind, payload.size()}, {.offset = slot - region_, .migrates = true});
}

void Outbox::claim_next_slot(std::size_t bytes) {
  const Pool& pool = pool_for(bytes);
  if (pool.free.empty() || slot_writer_.would_stream(bytes)) return;
  std::byte* first = region_ + (*pool.next_free())->place_for(bytes);
  for (std::size_t at = 0; at < std::min(bytes, prefetch_distance); at += cache_line) {
    prefetch_to_write(first + at);
  }
}

/// A reserve is free when its ring is empty, which is also the only time that it is needed.
std::optional<std::size_t> Outbox::post_in_reserves(Peers to, Tag tag, ConstBytes rest) {
  for (const int peer : to) {
    collect(peer);
    if (!connections_[peer].is_empty()) return std::nullopt;
  }
  const std::size_t bytes = std::min(rest.size(), reserve_bytes_);
  for (const int& peer : to) {
    Connection& connection = connections_[peer];
    if (bytes <= Cell::inline_bytes) {
      post({&peer, 1}, tag, CellKind::last_piece, rest);
      continue;
    }
    copy_bytes(region_ + connection.reserve_offset, rest.first(bytes));
    connection.ring.publish_place(tag, {signal_for(bytes, rest), bytes},
                                  {connection.reserve_offset});
  }
  return bytes;
}

void Outbox::collect(int peer) {
  Connection& connection = connections_[peer];
  const std::uint32_t consumed = connection.ring.consumed();
  connection.congested = connection.ring.reader_is_congested();
  for (std::uint32_t cell = connection.collected; cell != consumed && connection.slots_held != 0;
       ++cell) {
    Slot* slot = std::exchange(connection.slot_of_cell[cell % ring_cells], nullptr);
    if (slot == nullptr) continue;
    --connection.slots_held;
    if (--slot->readers == 0) slot->pool->free.push_back(slot);
  }
  connection.collected = consumed;
}

void Outbox::collect_all() {
  for (int peer = 0; peer < std::ssize(connections_); ++peer) {
    if (connections_[peer].slots_held != 0) collect(peer);
  }
}

}  // namespace openhcoll::shm
