#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "kernels/copy.hpp"
#include "progress/transport/shm/region.hpp"
#include "progress/transport/shm/slot_writer.hpp"

namespace openhcoll::shm {

/// The writing side of a rank's region: a ring to each peer, and the slots that their cells point
/// to. A payload is written once however many peers it goes to, and its slot is free again when all
/// of them have consumed the cell. Peers are numbered within the node.
///
/// A payload for one peer takes a migrating slot if this rank holds one, and the reader keeps that
/// for a payload of its own. Having just read the lines, it has them in its cache, whereas a writer
/// must first take its own slot back from the last reader's.
class Outbox {
 public:
  using Peers = std::span<const int>;

  Outbox(std::byte* memory, const RegionLayout& layout, int me);

  /// See SlotWriter.
  void force_streaming(bool streams) {
    slot_writer_.force_streaming(streams);
    migrating_slot_writer_.force_streaming(streams);
  }

  /// Only within a NUMA node, so that a slot's pages stay near whoever holds it.
  void let_slots_migrate_to(int peer) { connections_[peer].takes_migrating_slots = true; }
  /// For a migrating slot whose payload has been read.
  void keep_slot(std::byte* slot) { migrating_slots_.push_back(slot); }

  /// Reuses each line of the long slots as late as possible, once its readers' caches have dropped
  /// it. Otherwise a few slots are used again and again, and stay in the cache. Messages of several
  /// pieces keep to the first `preferred_bytes` where they can: their own buffers fill the cache.
  void rotate_long_slots(std::size_t preferred_bytes);

  std::size_t longest_piece() const { return pools_[1].capacity; }

  /// Whether each of `to` can take one more cell, with a payload of `bytes`, which is at most
  /// `longest_piece`.
  bool has_room(Peers to, std::size_t bytes) {
    for (const int peer : to) {
      if (connections_[peer].is_full() && (collect(peer), connections_[peer].is_full()))
        return false;
    }
    if (bytes <= Cell::inline_bytes) return true;
    const Pool& pool = pool_for(bytes);
    return !pool.free.empty() || (collect_all(), !pool.free.empty());
  }

  /// Only after `has_room`.
  void post(Peers to, Tag tag, CellKind kind, ConstBytes payload) {
    if (payload.size() > Cell::inline_bytes) {
      return post_in_slot(pool_for(payload.size()), to, tag, kind, payload);
    }
    for (const int peer : to) connections_[peer].post_inline(tag, kind, payload);
  }

  /// Posts a whole message of at most `longest_piece`, if there is room and no reader is congested.
  bool post_eager(Peers to, Tag tag, ConstBytes message) {
    const std::size_t bytes = message.size();
    if (to.size() == 1 && bytes <= Cell::inline_bytes) {
      if (Connection& only = connections_[to[0]]; only.is_clear()) [[likely]] {
        only.post_inline(tag, CellKind::last_piece, message);
        return true;
      }
    }
    bool is_clear = bytes <= Cell::inline_bytes || !pool_for(bytes).free.empty();
    for (const int peer : to) is_clear &= connections_[peer].is_clear();
    if (!is_clear && !can_send_eager_after_collecting(to, bytes)) [[unlikely]]
      return false;
    post(to, tag, CellKind::last_piece, message);
    return true;
  }

  /// The same for a message of several pieces: all of them, or none.
  bool post_eager_pieces(Peers to, Tag tag, ConstBytes message);

  /// Posts the piece of a message that begins at `from`, and returns its length; nothing if there
  /// is no room. There is always room once `to` have consumed what they were sent.
  std::optional<std::size_t> post_piece(Peers to, Tag tag, ConstBytes message, std::size_t from);

  /// Prefetches the next slot for writing, so that another payload of `bytes` need not wait for the
  /// lines to leave the caches of their last readers.
  void expect_another(std::size_t bytes) {
    if (bytes > Cell::inline_bytes) claim_next_slot(bytes);
  }

  bool has_consumed_all(int peer) {
    collect(peer);
    return connections_[peer].is_empty();
  }

  /// Whether one of `to` holds too many unexpected messages, and so needs an RTS first.
  bool any_congested(Peers to) {
    for (const int peer : to) {
      if (connections_[peer].congested && (collect(peer), connections_[peer].congested))
        return true;
    }
    return false;
  }

 private:
  struct Pool;
  struct Slot {
    Pool* pool;
    std::size_t offset;
    int readers = 0;
    std::size_t next_offset = 0;  // where its last payload ended, if the pool rotates
    bool is_preferred = false;    // by messages of several pieces

    /// Where in the region its next payload goes.
    std::size_t place_for(std::size_t bytes) const;
  };
  struct Pool {
    std::size_t capacity = 0;
    std::vector<Slot> slots;
    std::vector<Slot*> free;  // in the order in which they became so
    bool rotates = false;

    auto next_free() const { return rotates ? free.begin() : free.end() - 1; }
  };
  struct Connection {
    RingWriter ring;
    std::uint32_t collected = 0;  // cells known to be consumed
    bool congested = false;
    bool takes_migrating_slots = false;
    int slots_held = 0;
    std::ptrdiff_t reserve_offset = 0;
    std::array<Slot*, ring_cells> slot_of_cell{};

    std::uint32_t in_flight() const { return ring.published() - collected; }
    bool is_full() const { return in_flight() == ring_cells; }
    bool is_empty() const { return ring.published() == collected; }
    bool is_clear() const { return !is_full() && !congested; }

    void post_inline(Tag tag, CellKind kind, ConstBytes payload) {
      ring.publish(tag, {kind, payload.size()},
                   [&](Cell& cell) { copy_memory(cell.payload.data(), payload); });
    }
  };

  Pool& pool_for(std::size_t bytes) { return pools_[bytes > pools_[0].capacity ? 1 : 0]; }
  bool can_send_eager_after_collecting(Peers to, std::size_t bytes);
  void post_in_slot(Pool& pool, Peers to, Tag tag, CellKind kind, ConstBytes payload);
  void post_in_migrating_slot(Connection& to, Tag tag, CellKind kind, ConstBytes payload);
  void put_preferred_slot_first(Peers to);
  void claim_next_slot(std::size_t bytes);
  std::optional<std::size_t> post_in_reserves(Peers to, Tag tag, ConstBytes rest);

  /// Reads a peer's consumer index, which costs a cache miss, and frees what it has consumed.
  void collect(int peer);
  void collect_all();

  std::byte* region_;
  std::vector<Connection> connections_;
  std::array<Pool, 2> pools_;  // short slots, long slots
  std::size_t reserve_bytes_;
  SlotWriter slot_writer_;
  std::vector<std::byte*> migrating_slots_;  // that this rank holds; the last was read last
  SlotWriter migrating_slot_writer_;         // their lines are in another state
};

}  // namespace openhcoll::shm
