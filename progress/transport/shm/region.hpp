#pragma once

#include <cstddef>
#include <optional>

#include "progress/transport/shm/ring.hpp"

namespace openhcoll::shm {

/// What one rank writes for one other.
struct Link {
  Cells cells;
  ConsumerIndex consumer_index;  // for the cells that come the other way
};

/// Equal slots for payload, one after another.
struct SlotRange {
  std::size_t offset;
  std::size_t capacity;
  int count;

  /// The extra lines keep the slots' first bytes from competing for the same cache sets.
  std::size_t stride() const { return capacity + 2 * cache_line; }
  std::size_t bytes() const { return stride() * count; }
  std::size_t end() const { return offset + bytes(); }
};

/// A node's shared memory is one region per rank: a link and a reserve for each peer, then short
/// slots, then long ones. Only that rank writes those. What is left of its last huge page holds
/// migrating slots. Its size does not depend on the number of communicators.
class RegionLayout {
 public:
  RegionLayout(int ranks, int slot_count, std::size_t slot_bytes);

  /// The same with fewer and shorter slots and reserves, as far as it takes to fit a region into
  /// `most_bytes`. Nothing if even the links are too much.
  std::optional<RegionLayout> shrunk_to(std::size_t most_bytes) const;

  /// The same in whole huge pages, if that fits.
  RegionLayout in_huge_pages(std::size_t most_bytes) const;

  int ranks() const { return ranks_; }
  /// A reserve is a small buffer for one peer. It carries pieces while other readers hold every
  /// slot, so no pair of ranks ever waits for a third.
  std::size_t reserve_bytes() const { return reserve_bytes_; }
  std::size_t reserve_offset(int peer) const { return peer * link_stride() + sizeof(Link); }
  const SlotRange& short_slots() const { return short_slots_; }
  const SlotRange& long_slots() const { return long_slots_; }
  SlotRange migrating_slots() const {
    return {long_slots_.end(), long_slots_.capacity,
            static_cast<int>((region_bytes_ - long_slots_.end()) / long_slots_.stride())};
  }

  /// Whole pages, so that each region can sit on its owner's NUMA node.
  std::size_t region_bytes() const { return region_bytes_; }
  std::size_t total_bytes() const { return region_bytes_ * ranks_; }

  std::byte* region(std::byte* memory, int owner) const { return memory + owner * region_bytes_; }
  Link& link(std::byte* memory, int owner, int peer) const {
    return *reinterpret_cast<Link*>(region(memory, owner) + peer * link_stride());
  }

 private:
  std::size_t link_stride() const { return sizeof(Link) + reserve_bytes_; }
  void place_parts();
  bool halve_largest_part();

  int ranks_;
  std::size_t reserve_bytes_;
  SlotRange short_slots_;
  SlotRange long_slots_;
  std::size_t region_bytes_ = 0;
};

}  // namespace openhcoll::shm
