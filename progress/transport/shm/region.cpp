#include "progress/transport/shm/region.hpp"

#include <unistd.h>

#include <algorithm>

namespace openhcoll::shm {
namespace {

constexpr std::size_t short_slot_bytes = 2 * kib;
constexpr std::size_t line_pair = 2 * cache_line;

// The lower bounds of `shrunk_to`. Long slots get shorter before they get fewer than a pipeline
// needs.
constexpr int fewest_slots = 2;
constexpr int slots_of_a_pipeline = 8;
constexpr std::size_t shortest_long_slot = 4 * kib;

std::size_t halved(std::size_t bytes, std::size_t least) {
  return std::max(round_up(bytes / 2, line_pair), least);
}

}  // namespace

RegionLayout::RegionLayout(int ranks, int slot_count, std::size_t slot_bytes)
    : ranks_(ranks),
      reserve_bytes_(4 * kib - sizeof(ConsumerIndex)),
      // Enough for a writer to run a whole ring ahead, and for two alltoalls.
      short_slots_{0, short_slot_bytes, std::max<int>(ring_cells, 2 * ranks)},
      long_slots_{0, round_up(slot_bytes, line_pair), slot_count} {
  place_parts();
}

std::optional<RegionLayout> RegionLayout::shrunk_to(std::size_t most_bytes) const {
  RegionLayout layout = *this;
  while (layout.region_bytes_ > most_bytes) {
    if (!layout.halve_largest_part()) return std::nullopt;
    layout.place_parts();
  }
  return layout;
}

RegionLayout RegionLayout::in_huge_pages(std::size_t most_bytes) const {
  RegionLayout layout = *this;
  const std::size_t rounded = round_up(region_bytes_, huge_page);
  if (rounded <= std::min(most_bytes, 2 * region_bytes_)) layout.region_bytes_ = rounded;
  return layout;
}

void RegionLayout::place_parts() {
  short_slots_.offset = ranks_ * link_stride();
  long_slots_.offset = short_slots_.end();
  region_bytes_ = round_up(long_slots_.end(), sysconf(_SC_PAGESIZE));
}

bool RegionLayout::halve_largest_part() {
  const bool can_shorten = long_slots_.capacity > shortest_long_slot;
  const std::size_t in_reserves = reserve_bytes_ > line_pair ? ranks_ * reserve_bytes_ : 0;
  const std::size_t in_short = short_slots_.count > fewest_slots ? short_slots_.bytes() : 0;
  const std::size_t in_long =
      can_shorten || long_slots_.count > fewest_slots ? long_slots_.bytes() : 0;
  const std::size_t largest = std::max({in_reserves, in_short, in_long});
  if (largest == 0) return false;

  if (largest == in_reserves) {
    reserve_bytes_ = halved(reserve_bytes_, line_pair);
  } else if (largest == in_long && can_shorten && long_slots_.count <= slots_of_a_pipeline) {
    long_slots_.capacity = halved(long_slots_.capacity, shortest_long_slot);
  } else {
    int& count = largest == in_long ? long_slots_.count : short_slots_.count;
    const bool keeps_pipeline = largest == in_long && can_shorten;
    count = std::max(count / 2, keeps_pipeline ? slots_of_a_pipeline : fewest_slots);
  }
  return true;
}

}  // namespace openhcoll::shm
